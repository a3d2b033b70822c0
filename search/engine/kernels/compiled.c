/* The search kernel as a Python module. search/engine/indexed.py is its only caller. */

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stddef.h>

#include "search_state.h"
#include "text.h"
#include "look.h"
#include "folding.h"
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

enum { SEGMENT_ARRAYS = 16 };

static void take_segment(Held *held, Segment *g, PyObject *arrays, size_t look_size) {
    PyObject *a[SEGMENT_ARRAYS];
    for (Py_ssize_t at = 0; at < SEGMENT_ARRAYS; at++)
        if (!(a[at] = PyTuple_GetItem(arrays, at))) return;
    TAKE(g->sites, a[0], ANY), g->rows = held->length;
    TAKE(g->urls, a[1], g->rows);
    TAKE(g->ids, a[2], g->rows * ID_BYTES);
    TAKE(g->looks, a[3], ANY);
    g->look_step = held->length == look_size ? 0 : look_size;
    if (g->look_step && held->length != g->rows * look_size && !PyErr_Occurred())
        PyErr_SetString(PyExc_IndexError, "the looks have the wrong length");
    TAKE(g->terms, a[4], ANY), g->vocabulary = held->length;
    TAKE(g->starts, a[5], g->rows + 1);
    TAKE(g->columns, a[6], ANY), g->entries = held->length;
    TAKE(g->mtf, a[7], g->entries);
    TAKE_TO_WRITE(g->midf, a[8], g->vocabulary);
    TAKE_TO_WRITE(g->lengths, a[9], g->rows);
    TAKE(g->posting_starts, a[10], g->vocabulary + 1);
    TAKE(g->posting_rows, a[11], ANY), g->postings = held->length;
    TAKE(g->posting_impacts, a[12], g->postings);
    TAKE(g->look_codes, a[13], g->rows * LOOK_SIZE);
    TAKE(g->serials, a[14], g->rows);
    if (!PyErr_Occurred()) g->shard = PyLong_AsSize_t(a[15]);
}

static void discard(Prepared *prepared) {
    let_go(&prepared->held);
    free(prepared->index.segments), free(prepared->index.tables), free(prepared);
}

static void discard_capsule(PyObject *capsule) { discard(PyCapsule_GetPointer(capsule, CAPSULE)); }

static PyObject *prepare(PyObject *module, PyObject *arguments) {
    PyObject *segments, *tables, *weights, *runs, *keys, *terms, *pages;
    Prepared *prepared = calloc(1, sizeof *prepared);
    if (!prepared) return PyErr_NoMemory();
    Index *index = &prepared->index;
    Held *held = &prepared->held;
    if (!PyArg_ParseTuple(arguments, "O!O!dOOOd", &PyList_Type, &segments, &PyList_Type, &tables,
                          &index->pages, &weights, &runs, &keys, &index->neutral_vis))
        return discard(prepared), NULL;
    index->segment_count = (size_t)PyList_Size(segments);
    index->table_count = (size_t)PyList_Size(tables);
    index->segments = calloc(index->segment_count + 1, sizeof(Segment));
    index->tables = calloc(index->table_count + 1, sizeof(Table));
    held->views = calloc(SEGMENT_ARRAYS * index->segment_count + 2 * index->table_count + 4,
                         sizeof(Py_buffer));
    if (!index->segments || !index->tables || !held->views) return discard(prepared), PyErr_NoMemory();

    TAKE(index->look_weights, weights, ANY), index->look_size = held->length;
    TAKE(index->look_keys, keys, index->look_size);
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

enum { QUERY_ARRAYS = 4 };

/* An indexed page as a query. */
static void take_stored(Search *s, size_t shard, uint64_t serial) {
    const Segment *g = s->index->segments, *end = g + s->index->segment_count;
    while (g < end && (g->shard != shard || !g->rows || g->serials[g->rows - 1] < serial)) g++;
    if (g == end) fail(s, DAMAGED);
    /* Serial numbers rise by at least 1, and by just that unless pages were removed. */
    size_t row = 0, last = (size_t)LESSER(serial - g->serials[0], g->rows - 1);
    for (row = g->serials[last] == serial ? last : 0; row < last;) {
        const size_t middle = (row + last) / 2;
        if (g->serials[middle] < serial) row = middle + 1;
        else last = middle;
    }
    const size_t first = g->starts[row], stop = g->starts[row + 1];
    if (g->serials[row] != serial || first > stop || stop > g->entries) fail(s, DAMAGED);
    uint64_t *terms = allocate(s, stop - first, sizeof *terms);
    for (size_t at = first; at < stop; at++) {
        if (g->columns[at] >= g->vocabulary) fail(s, DAMAGED);
        terms[at - first] = g->terms[g->columns[at]];
    }
    const uint16_t *look = g->looks + row * g->look_step;
    s->query = (Query){stop - first, terms, g->mtf + first, is_blank(s->index, look) ? NULL : look,
                       g->urls + row, g, g->columns + first};
}

/* A shard and a serial number, or terms, their MTF, a look and a URL's hash. */
static int take_query(Held *held, Search *s, PyObject *given) {
    PyObject *terms, *mtf, *look, *url;
    Py_ssize_t shard, serial;
    Query *q = &s->query;
    if (PyTuple_Size(given) == 2) {
        if (!PyArg_ParseTuple(given, "nn", &shard, &serial)) return 0;
        if (setjmp(s->failure)) return PyErr_SetString(PyExc_IndexError, "a page is not in its row"), 0;
        take_stored(s, (size_t)shard, (uint64_t)serial);
    } else if (PyArg_ParseTuple(given, "OOOO", &terms, &mtf, &look, &url)) {
        TAKE(q->terms, terms, ANY), q->size = held->length;
        TAKE(q->mtf, mtf, q->size);
        TAKE(q->look, look, s->index->look_size);
        TAKE(q->url, url, 1);
    }
    return !PyErr_Occurred();
}

static int guarded(Search *s, void (*work)(Search *, void *), void *given) {
    switch (setjmp(s->failure)) {
    case DAMAGED: return DAMAGED;
    case NO_MEMORY: return NO_MEMORY;
    }
    work(s, given);
    return 0;
}

static int succeeded(int failure) {
    if (failure == DAMAGED) PyErr_SetString(PyExc_IndexError, "a number lies outside its array");
    if (failure == NO_MEMORY) PyErr_NoMemory();
    return !failure;
}

static void fold_both(Search *s, void *given) {
    float **vectors = given;
    if (vectors[0]) weigh_terms(s), fold_text(s, vectors[0]);
    if (vectors[1]) fold_look(s, vectors[1]);
}

static PyObject *fold(PyObject *module, PyObject *arguments) {
    PyObject *capsule, *query, *arrays[2];
    Py_ssize_t row;
    Search s = {0};
    if (!PyArg_ParseTuple(arguments, "OOnOO", &capsule, &query, &row, arrays, arrays + 1) ||
        !(s.index = PyCapsule_GetPointer(capsule, CAPSULE)))
        return NULL;
    Held taken = {calloc(QUERY_ARRAYS + 2, sizeof(Py_buffer))}, *held = &taken;
    if (!taken.views) return PyErr_NoMemory();
    float *vectors[2];
    for (size_t side = 0; side < 2; side++) {
        const size_t size = side ? LOOK_SIZE : TEXT_SIZE;
        if (!TAKE_TO_WRITE(vectors[side], arrays[side], ANY)) continue;
        if ((size_t)row < held->length / size) vectors[side] += (size_t)row * size;
        else PyErr_SetString(PyExc_ValueError, "no such row");
    }
    if (!PyErr_Occurred() && take_query(held, &s, query)) succeeded(guarded(&s, fold_both, vectors));
    free_allocations(&s);
    let_go(held);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static void search_all(Search *s, void *unused) {
    weigh_terms(s);
    pair_all(s);
    if (s->query.look) weigh_look(s);
    if (s->vis_keys) encode_look(s);
    run_search(s);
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

static void take_pairings(Held *held, Search *s, PyObject *masks, PyObject *further) {
    for (size_t at = 0; at < s->index->segment_count && !PyErr_Occurred(); at++) {
        Pairing *p = s->pairings + at;
        p->segment = s->index->segments + at;
        TAKE(p->admitted, PyList_GetItem(masks, (Py_ssize_t)at), p->segment->rows);
        if (further != Py_None)
            TAKE(p->multipliers, PyList_GetItem(further, (Py_ssize_t)at), p->segment->rows);
    }
}

/* Each is a segment's place, a table with a line of rows for each query, and how many are early. */
static void take_fetched(Held *held, Search *s, PyObject *given, size_t line) {
    for (size_t at = 0; at < s->fetched_count && !PyErr_Occurred(); at++) {
        Fetched *f = s->fetched + at;
        PyObject *table;
        Py_ssize_t place, early;
        if (!PyArg_ParseTuple(PyList_GetItem(given, (Py_ssize_t)at), "nOn", &place, &table, &early) ||
            !TAKE(f->rows, table, ANY))
            return;
        const Py_buffer *view = held->views + held->count - 1;
        f->early = (size_t)early;
        if (view->ndim == 2 && line < (size_t)view->shape[0] && view->shape[1] &&
            (size_t)place < s->index->segment_count)
            f->pairing = s->pairings + place, f->count = (size_t)view->shape[1], f->rows += line * f->count;
        else PyErr_SetString(PyExc_ValueError, "no such segment or line");
    }
}

/* The result is None if the query has nothing that counts. */
static PyObject *search(PyObject *module, PyObject *arguments) {
    PyObject *capsule, *masks, *vis_keys, *query, *fetched, *further, *hits = NULL;
    Py_ssize_t k, per_site, per_url, line;
    Search s = {.is_wide = use_wide};
    Tuning *t = &s.tuning;
    if (!PyArg_ParseTuple(arguments, "O(O!nnndddO(ddddddd))OO!nO", &capsule, &PyList_Type, &masks, &k,
                          &per_site, &per_url, &s.least_score, &s.text_power, &s.vis_power, &vis_keys,
                          &t->first_postings, &t->row_cost, &t->code_cost, &t->blind, &t->margin,
                          &t->leaders, &t->crowd, &query, &PyList_Type, &fetched, &line, &further) ||
        !(s.index = PyCapsule_GetPointer(capsule, CAPSULE)))
        return NULL;
    if (k < 1) return PyErr_Format(PyExc_ValueError, "a search needs a k");
    s.k = (size_t)k, s.sites.most = (size_t)per_site, s.urls.most = (size_t)per_url;
    s.fetched_count = (size_t)PyList_Size(fetched);

    const size_t arrays = 2 * s.index->segment_count + s.fetched_count + QUERY_ARRAYS + 1;
    Held taken = {calloc(arrays, sizeof(Py_buffer))}, *held = &taken;
    s.pairings = calloc(s.index->segment_count + 1, sizeof(Pairing));
    s.fetched = calloc(s.fetched_count + 1, sizeof(Fetched));
    if (!taken.views || !s.pairings || !s.fetched) PyErr_NoMemory();
    take_pairings(held, &s, masks, further);
    take_fetched(held, &s, fetched, (size_t)line);
    TAKE(s.vis_keys, vis_keys, DISTANCES);
    if (!PyErr_Occurred() && take_query(held, &s, query)) {
        int failure;
        if (!s.query.look) s.vis_power = 0, s.vis_keys = NULL;
        if (s.text_power || s.vis_power || further != Py_None) {
            Py_BEGIN_ALLOW_THREADS
            failure = guarded(&s, search_all, NULL);
            Py_END_ALLOW_THREADS
            if (succeeded(failure)) hits = hits_of(&s);
        } else hits = Py_NewRef(Py_None);
    }
    free_allocations(&s);
    free(s.pairings), free(s.fetched);
    let_go(held);
    return hits;
}

static PyObject *widen(PyObject *module, PyObject *wanted) {
    return PyBool_FromLong(use_wide = has_wide && wanted == Py_True);
}

static PyMethodDef methods[] = {
    {"prepare", prepare, METH_VARARGS, "Takes the arrays of a collection, for many searches."},
    {"fold", fold, METH_VARARGS, "Writes the vectors of a query for FAISS into a row of each array."},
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
