/* The loops of plain.py, which documents them, without temporary arrays and with prefetching.
 * Numbers that come from an index's files are checked, so damage raises and never crashes. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) ((void)0)
#endif

/* A second copy for processors with wider vectors. Both round alike. */
#if defined(__x86_64__) && defined(__GLIBC__) && (__GNUC__ >= 7 || __clang_major__ >= 14)
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

enum { MOST_ARRAYS = 6, LINE = 64, LANES = 16, RUN = 32, HEAD = 4 * LINE };

typedef struct {
    void *data;
    size_t length;
} Array;

/* False if a number lies outside the array that it points into. */
typedef int Loop(const Array *arrays, Py_ssize_t *result);

static void prefetch_bytes(const void *start, size_t count) {
    for (size_t at = 0; at < count; at += LINE) PREFETCH((const char *)start + at);
}

static int add_postings(const Array *a, Py_ssize_t *result) {
    uint16_t *sums = a[0].data;
    const uint32_t *rows = a[1].data;
    const uint16_t *impacts = a[2].data, *factors = a[5].data;
    const uint64_t *firsts = a[3].data, *ends = a[4].data;
    const size_t pages = a[0].length, postings = a[1].length, stretches = a[3].length;
    if (a[2].length != postings || a[4].length != stretches || a[5].length != stretches) return 0;
    for (size_t s = 0; s < stretches; s++)
        if (firsts[s] > ends[s] || ends[s] > postings) return 0;
    for (size_t s = 0; s < stretches; s++) {
        const uint32_t factor = factors[s];
        const size_t end = ends[s];
        if (s + 1 < stretches) {
            prefetch_bytes(rows + firsts[s + 1], 2 * HEAD);
            prefetch_bytes(impacts + firsts[s + 1], HEAD);
        }
        for (size_t at = firsts[s]; at < end; at++) {
            if (rows[at] >= pages) return 0;
            sums[rows[at]] += (uint16_t)((impacts[at] * factor >> 16) + 1);
        }
    }
    return 1;
}

WIDE static int rows_reaching(const Array *a, Py_ssize_t *result) {
    int64_t *found = a[0].data;
    const uint16_t *sums = a[1].data, *least = a[3].data;
    const uint32_t *cells = a[2].data;
    const size_t pages = a[1].length;
    size_t likely = 0, count = 0;
    uint16_t lowest = UINT16_MAX;
    if (a[0].length < pages || a[2].length != pages) return 0;
    for (size_t cell = 0; cell < a[3].length; cell++)
        if (least[cell] < lowest) lowest = least[cell];
    for (size_t first = 0; first < pages; first += RUN) {
        const size_t end = first + RUN < pages ? first + RUN : pages;
        uint16_t any = end < first + RUN;
        if (!any)
            for (size_t at = 0; at < RUN; at++) any |= sums[first + at] >= lowest;
        for (size_t row = first; any && row < end; row++) {
            found[likely] = (int64_t)row;
            likely += sums[row] >= lowest;
        }
    }
    for (size_t at = 0; at < likely; at++) {
        const int64_t row = found[at];
        if (cells[row] >= a[3].length) return 0;
        found[count] = row;
        count += sums[row] >= least[cells[row]];
    }
    *result = (Py_ssize_t)count;
    return 1;
}

static inline int text_sums(const Array *a, int squared) {
    float *out = a[0].data;
    const uint64_t *rows = a[1].data, *starts = a[2].data;
    const uint32_t *columns = a[3].data;
    const float *values = a[4].data, *table = a[5].data;
    const size_t count = a[1].length, entries = a[3].length, terms = a[5].length;
    if (a[0].length != count || a[4].length != entries || !a[2].length) return 0;
    for (size_t i = 0; i < count; i++)
        if (rows[i] >= a[2].length - 1 || starts[rows[i]] > starts[rows[i] + 1] ||
            starts[rows[i] + 1] > entries)
            return 0;
    for (size_t i = 0; i < count; i++) {
        const size_t end = starts[rows[i] + 1];
        double sum = 0;
        if (i + 1 < count) {
            const size_t next = starts[rows[i + 1]], size = starts[rows[i + 1] + 1] - next;
            prefetch_bytes(columns + next, 4 * (size < HEAD ? size : HEAD));
            prefetch_bytes(values + next, 4 * (size < HEAD ? size : HEAD));
        }
        for (size_t at = starts[rows[i]]; at < end; at++) {
            if (columns[at] >= terms) return 0;
            const float product = values[at] * table[columns[at]];
            sum += squared ? product * product : product;
        }
        out[i] = (float)sum;
    }
    return 1;
}

static int text_dots(const Array *a, Py_ssize_t *result) { return text_sums(a, 0); }
static int text_squares(const Array *a, Py_ssize_t *result) { return text_sums(a, 1); }

/* A finite half as a float, in steps that compilers turn into vector code. */
static inline float widened(uint16_t half) {
    const uint32_t sign = (uint32_t)(half & 0x8000) << 16, size = half & 0x7FFF;
    const uint32_t tiny = -(uint32_t)(size < 0x400); /* it has no leading 1, so take one off */
    const uint32_t bits = sign | ((size << 13) + (112u << 23) + (tiny & 1u << 23));
    const uint32_t surplus_bits = sign | (tiny & 113u << 23);
    float value, surplus;
    memcpy(&value, &bits, sizeof value);
    memcpy(&surplus, &surplus_bits, sizeof surplus);
    return value - surplus;
}

WIDE static int look_dots(const Array *a, Py_ssize_t *result) {
    float *out = a[0].data;
    const uint64_t *rows = a[1].data;
    const uint16_t *looks = a[2].data;
    const float *vector = a[3].data;
    const size_t count = a[1].length, size = a[3].length;
    if (a[0].length != count || !size || size % LANES) return 0;
    for (size_t i = 0; i < count; i++)
        if (rows[i] >= a[2].length / size) return 0;
    for (size_t i = 0; i < count; i++) {
        const uint16_t *look = looks + rows[i] * size;
        const uint16_t *next = looks + rows[i + 1 < count ? i + 1 : i] * size;
        float sums[LANES] = {0};
        double sum = 0;
        for (size_t at = 0; at < size; at += LANES) {
            PREFETCH(next + at);
#pragma GCC unroll 1
            for (size_t lane = 0; lane < LANES; lane++)
                sums[lane] += widened(look[at + lane]) * vector[at + lane];
        }
        for (size_t lane = 0; lane < LANES; lane++) sum += sums[lane];
        out[i] = (float)sum;
    }
    return 1;
}

static int has_kind(const Py_buffer *view, char kind) {
    const char code = view->format[strlen(view->format) - 1];
    if (kind == 'i' || kind == 'q')
        return strchr("ilq", code) && view->itemsize == (kind == 'i' ? 4 : 8);
    return code == kind;
}

/* `kinds` has each argument's `struct` code. The loop writes into the first. */
static PyObject *run(Loop *loop, const char *kinds, PyObject *const *args, Py_ssize_t given) {
    Py_buffer views[MOST_ARRAYS];
    Array arrays[MOST_ARRAYS];
    Py_ssize_t held = 0, result = 0;
    int sound = 0;
    if ((size_t)given != strlen(kinds))
        return PyErr_Format(PyExc_TypeError, "expected arrays of the kinds %s", kinds);
    while (held < given) {
        Py_buffer *view = &views[held];
        const int flags = PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (held ? 0 : PyBUF_WRITABLE);
        if (PyObject_GetBuffer(args[held], view, flags) < 0) goto done;
        if (!has_kind(view, kinds[held++])) {
            PyErr_Format(PyExc_TypeError, "expected arrays of the kinds %s", kinds);
            goto done;
        }
        arrays[held - 1] = (Array){view->buf, (size_t)(view->len / view->itemsize)};
    }
    Py_BEGIN_ALLOW_THREADS
    sound = loop(arrays, &result);
    Py_END_ALLOW_THREADS
    if (!sound) PyErr_SetString(PyExc_IndexError, "a number lies outside its array");
done:
    while (held) PyBuffer_Release(&views[--held]);
    return sound ? PyLong_FromSsize_t(result) : NULL;
}

#define WRAP(loop, kinds)                                                                  \
    static PyObject *call_##loop(PyObject *module, PyObject *const *args, Py_ssize_t n) { \
        return run(loop, kinds, args, n);                                                  \
    }
#define METHOD(loop) {#loop, (PyCFunction)(void (*)(void))call_##loop, METH_FASTCALL, NULL}

WRAP(add_postings, "HiHqqH")
WRAP(rows_reaching, "qHiH")
WRAP(text_dots, "fqqiff")
WRAP(text_squares, "fqqiff")
WRAP(look_dots, "fqef")

static PyMethodDef methods[] = {
    METHOD(add_postings), METHOD(rows_reaching), METHOD(text_dots),
    METHOD(text_squares), METHOD(look_dots),     {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "compiled", NULL, 0, methods};

PyMODINIT_FUNC PyInit_compiled(void) { return PyModuleDef_Init(&definition); }
