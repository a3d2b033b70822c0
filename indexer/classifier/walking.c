/* The walk of trees.py, which documents it. In NumPy it takes ten times as long. */

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>

enum { TOGETHER = 8 }; /* rows that walk a tree side by side, so that their loads overlap */

static void walk(const int16_t *feature, const float *threshold, const float *value, size_t width,
                 const float *rows, size_t count, size_t columns, double *scores, size_t classes) {
    for (size_t first = 0; first < count; first += TOGETHER) {
        size_t here = count - first < TOGETHER ? count - first : TOGETHER, node[TOGETHER];
        const float *cells = rows + first * columns;
        for (size_t row = 0; row < here; row++) node[row] = 1;
        while (node[0] < width)
            for (size_t row = 0; row < here; row++) {
                size_t at = node[row];
                node[row] = 2 * at + (cells[row * columns + feature[at]] > threshold[at]);
            }
        for (size_t row = 0; row < here; row++)
            scores[(first + row) * classes] += value[node[row] - width];
    }
}

/* A model may come from a user's file, so every size and every column's number is checked. */
static PyObject *add_leaves(PyObject *module, PyObject *arguments) {
    Py_buffer scores, rows, feature, threshold, value;
    Py_ssize_t classes, columns, width;
    if (!PyArg_ParseTuple(arguments, "w*ny*ny*y*y*n", &scores, &classes, &rows, &columns, &feature,
                          &threshold, &value, &width))
        return NULL;
    const int16_t *features = feature.buf;
    Py_ssize_t nodes = feature.len / 2, count = columns > 0 ? rows.len / 4 / columns : 0;
    int sound = classes > 0 && width > 0 && !(width & (width - 1)) && nodes % width == 0 &&
                threshold.len == 4 * nodes && value.len == 4 * nodes &&
                scores.len / 8 / classes >= count;
    uint16_t highest = 0; /* a negative number reads as a large one */
    for (Py_ssize_t at = 0; at < nodes; at++)
        highest = (uint16_t)features[at] > highest ? (uint16_t)features[at] : highest;
    sound = sound && (!nodes || (highest <= INT16_MAX && highest < columns));
    for (Py_ssize_t at = 0; sound && at < nodes; at += width)
        walk(features + at, (float *)threshold.buf + at, (float *)value.buf + at, width, rows.buf,
             count, columns, (double *)scores.buf + at / width % classes, classes);
    Py_buffer *held[] = {&scores, &rows, &feature, &threshold, &value};
    for (size_t at = 0; at < sizeof held / sizeof *held; at++) PyBuffer_Release(held[at]);
    if (!sound) return PyErr_Format(PyExc_ValueError, "the trees do not fit the features");
    /* From 3.12 on, the headers' macro for this takes no reference, which 3.11 needs. */
    return Py_BuildValue("");
}

static PyMethodDef methods[] = {{"add_leaves", add_leaves, METH_VARARGS, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "walking", NULL, 0, methods};

PyMODINIT_FUNC PyInit_walking(void) { return PyModule_Create(&module); }
