/* The search kernel as a Python module. search/engine/indexed.py is its only caller. */

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stddef.h>

#include "search_state.h"
#include "sketches.h"
#include "text.h"
#include "look.h"
#include "ranking.h"
#include "postings.h"
#include "candidates.h"
#include "crowds.h"
#include "search.h"

#define ANY SIZE_MAX
#define CAPSULE "websim.index"

static int has_wide, use_wide;

/* The arrays that a call has taken, which must not move until it lets them go. */
typedef struct {
    Py_buffer *views;
    size_t count, length; /* `length` is that of the last one, in items */
} Held;

typedef struct {
    Index index;
    Held held;
} Prepared;

static void let_go(Held *held) {
    while (held->count) PyBuffer_Release(held->views + --held->count);
    free(held->views);
}

/* An array of `length` items of `size` bytes, or NULL for None and once an error is set. */
static void *take(Held *held, PyObject *array, size_t size, size_t length, int flags) {
    Py_buffer *view = held->views + held->count;
    held->length = 0;
    if (array == Py_None || PyErr_Occurred() || PyObject_GetBuffer(array, view, flags) < 0)
        return NULL;
    held->count++;
    held->length = (size_t)view->len / size;
    if ((size_t)view->itemsize == size && (length == ANY || held->length == length)) return view->buf;
    PyErr_SetString(PyExc_IndexError, "an array has the wrong type or length");
    return NULL;
}

#define TAKE(target, array, length) ((target) = take(held, array, sizeof *(target), length, PyBUF_ND))
#define TAKE_TO_WRITE(target, array, length) \
    ((target) = take(held, array, sizeof *(target), length, PyBUF_ND | PyBUF_WRITABLE))

enum { SEGMENT_ARRAYS = 15 };

static void take_segment(Held *held, Segment *g, PyObject *arrays, size_t look_size) {
    PyObject *a[SEGMENT_ARRAYS];
    for (Py_ssize_t at = 0; at < SEGMENT_ARRAYS; at++)
        if (!(a[at] = PyTuple_GetItem(arrays, at))) return;
    TAKE(g->sites, a[0], ANY), g->rows = held->length;
    TAKE(g->urls, a[1], g->rows);
    TAKE(g->ids, a[2], g->rows * ID_BYTES);
    TAKE(g->looks, a[3], g->rows * look_size);
    TAKE(g->terms, a[4], ANY), g->vocabulary = held->length;
    TAKE(g->starts, a[5], g->rows + 1);
    TAKE(g->columns, a[6], ANY), g->entries = held->length;
    TAKE(g->mtf, a[7], g->entries);
    TAKE_TO_WRITE(g->midf, a[8], g->vocabulary);
    TAKE_TO_WRITE(g->lengths, a[9], g->rows);
    TAKE(g->posting_starts, a[10], g->vocabulary + 1);
    TAKE(g->posting_rows, a[11], ANY), g->postings = held->length;
    TAKE(g->posting_impacts, a[12], g->postings);
    TAKE(g->text_sketches, a[13], g->rows * (BITS / 8));
    TAKE(g->look_sketches, a[14], g->rows * (BITS / 8));
}

static void discard(Prepared *prepared) {
    let_go(&prepared->held);
    free(prepared->index.segments), free(prepared->index.tables), free(prepared);
}

static void discard_capsule(PyObject *capsule) { discard(PyCapsule_GetPointer(capsule, CAPSULE)); }

static PyObject *prepare(PyObject *module, PyObject *arguments) {
    PyObject *segments, *tables, *coefficients, *weights, *runs, *signs, *terms, *pages;
    Prepared *prepared = calloc(1, sizeof *prepared);
    if (!prepared) return PyErr_NoMemory();
    Index *index = &prepared->index;
    Held *held = &prepared->held;
    if (!PyArg_ParseTuple(arguments, "O!O!dOOOOd", &PyList_Type, &segments, &PyList_Type, &tables,
                          &index->pages, &coefficients, &weights, &runs, &signs, &index->neutral_vis))
        return discard(prepared), NULL;
    index->segment_count = (size_t)PyList_Size(segments);
    index->table_count = (size_t)PyList_Size(tables);
    index->segments = calloc(index->segment_count + 1, sizeof(Segment));
    index->tables = calloc(index->table_count + 1, sizeof(Table));
    held->views = calloc(SEGMENT_ARRAYS * index->segment_count + 2 * index->table_count + 4,
                         sizeof(Py_buffer));
    if (!index->segments || !index->tables || !held->views) return discard(prepared), PyErr_NoMemory();

    TAKE(index->coefficients, coefficients, CLASSES);
    TAKE(index->signs, signs, 2 * WIDTH);
    TAKE(index->look_weights, weights, ANY), index->look_size = held->length;
    TAKE(index->look_runs, runs, ANY), index->run_count = held->length;
    for (size_t at = 0; !PyErr_Occurred() && at < index->run_count; at++)
        if (index->look_runs[at] < 0 || (size_t)index->look_runs[at] + RUN > index->look_size)
            PyErr_SetString(PyExc_IndexError, "a run lies outside the look");
    for (size_t at = 0; !PyErr_Occurred() && at < index->segment_count; at++)
        take_segment(held, index->segments + at, PyList_GetItem(segments, at), index->look_size);
    for (size_t at = 0; !PyErr_Occurred() && at < index->table_count; at++) {
        Table *table = index->tables + at;
        if (!PyArg_ParseTuple(PyList_GetItem(tables, at), "OO", &terms, &pages)) break;
        TAKE(table->terms, terms, ANY), table->size = held->length;
        TAKE(table->pages, pages, table->size);
    }
    PyObject *capsule = PyErr_Occurred() ? NULL : PyCapsule_New(prepared, CAPSULE, discard_capsule);
    if (!capsule) discard(prepared);
    return capsule;
}

static int run_guarded(Search *s, const TermCounts *counts, const uint16_t *look) {
    switch (setjmp(s->failure)) {
    case DAMAGED: return DAMAGED;
    case NO_MEMORY: return NO_MEMORY;
    }
    weigh_terms(s, counts);
    if (look) weigh_look(s, look);
    run_search(s);
    return 0;
}

static PyObject *hits_of(const Search *s) {
    PyObject *hits = PyList_New((Py_ssize_t)s->best.count);
    for (size_t at = 0; hits && at < s->best.count; at++) {
        const Ranked *r = s->best.items + at;
        PyObject *hit = Py_BuildValue("nIddd", (Py_ssize_t)(r->pairing - s->pairings), r->row,
                                      r->score, (double)r->text, (double)r->vis);
        if (!hit || PyList_SetItem(hits, (Py_ssize_t)at, hit) < 0) Py_CLEAR(hits);
    }
    return hits ? Py_BuildValue("Nn", hits, (Py_ssize_t)s->scored) : NULL;
}

static void take_pairings(Held *held, Search *s, PyObject *given, PyObject *further) {
    for (size_t at = 0; at < s->index->segment_count && !PyErr_Occurred(); at++) {
        Pairing *p = s->pairings + at;
        PyObject *admitted = PyList_GetItem(given, (Py_ssize_t)at);
        p->segment = s->index->segments + at;
        TAKE(p->admitted, admitted, p->segment->rows);
        if (further == Py_None || PyErr_Occurred()) continue;
        PyObject *own = PyList_GetItem(further, (Py_ssize_t)at), *multipliers, *first_rows;
        if (!own || !PyArg_ParseTuple(own, "OO", &multipliers, &first_rows)) return;
        TAKE(p->multipliers, multipliers, p->segment->rows);
        TAKE(p->first_rows, first_rows, ANY), p->first_count = held->length;
    }
}

static PyObject *search(PyObject *module, PyObject *arguments) {
    PyObject *capsule, *pairings, *further, *terms, *counts, *look, *url, *text_bounds, *vis_keys;
    PyObject *hits = NULL;
    Py_ssize_t admitted, k, per_site, per_url;
    Search s = {.is_wide = use_wide};
    Tuning *t = &s.tuning;
    if (!PyArg_ParseTuple(arguments, "O(O!nO)(OOOO)(nnnd)(ddOO(ddddddd))", &capsule, &PyList_Type,
                          &pairings, &admitted, &further, &terms, &counts, &look, &url, &k, &per_site,
                          &per_url, &s.least_score, &s.text_power, &s.vis_power, &text_bounds, &vis_keys,
                          &t->first_postings, &t->row_cost, &t->sketch_cost, &t->blind, &t->margin,
                          &t->leaders, &t->crowd) ||
        !(s.index = PyCapsule_GetPointer(capsule, CAPSULE)))
        return NULL;
    if (k < 1 || (s.vis_power && look == Py_None))
        return PyErr_Format(PyExc_ValueError, "a search needs a k, and a look if that counts");
    s.k = (size_t)k, s.admitted = (size_t)admitted;
    s.sites.most = (size_t)per_site, s.urls.most = (size_t)per_url;
    if ((s.has_url = url != Py_None)) s.url = PyLong_AsUnsignedLongLong(url);

    Held taken = {calloc(3 * s.index->segment_count + 5, sizeof(Py_buffer))}, *held = &taken;
    TermCounts given;
    const uint16_t *halves;
    if (!(s.pairings = calloc(s.index->segment_count + 1, sizeof(Pairing))) || !taken.views)
        PyErr_NoMemory();
    take_pairings(held, &s, pairings, further);
    TAKE(s.text_bounds, text_bounds, BITS + 1);
    TAKE(s.vis_keys, vis_keys, BITS + 1);
    TAKE(halves, look, s.index->look_size);
    TAKE(given.terms, terms, ANY), given.size = held->length;
    given.counts = take(held, counts, sizeof(uint16_t), given.size * CLASSES, PyBUF_STRIDES);
    if (!PyErr_Occurred()) {
        const Py_buffer *table = taken.views + taken.count - 1;
        int failure = DAMAGED;
        if (table->ndim == 2 && table->shape[1] == CLASSES) {
            given.term_stride = table->strides[0], given.class_stride = table->strides[1];
            Py_BEGIN_ALLOW_THREADS
            failure = run_guarded(&s, &given, halves);
            Py_END_ALLOW_THREADS
        }
        if (failure == DAMAGED) PyErr_SetString(PyExc_IndexError, "a number lies outside its array");
        else hits = failure ? PyErr_NoMemory() : hits_of(&s);
    }
    free_allocations(&s);
    free(s.pairings);
    let_go(held);
    return hits;
}

static PyObject *widen(PyObject *module, PyObject *wanted) {
    return PyBool_FromLong(use_wide = has_wide && wanted == Py_True);
}

static PyMethodDef methods[] = {
    {"prepare", prepare, METH_VARARGS, "Takes the arrays of a collection, for many searches."},
    {"search", search, METH_VARARGS, "The hits of one query, and how many pages were scored."},
    {"widen", widen, METH_O, "Turns AVX2 on or off, and says whether it is in use."},
    {NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "compiled", NULL, 0, methods};

PyMODINIT_FUNC PyInit_compiled(void) {
#if HAS_WIDE
    unsigned a, b, c, d;
    has_wide = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi") && __get_cpuid(1, &a, &b, &c, &d) && c & bit_F16C;
#endif
    use_wide = has_wide;
    return PyModuleDef_Init(&definition);
}
