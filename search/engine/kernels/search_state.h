/* What a search reads, and what it holds while it runs. Nothing here touches Python.
 * Numbers that come from an index's files are checked, so damage fails and never crashes. */

#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__GNUC__)
#define PREFETCH(address) __builtin_prefetch(address)
#define INLINE static inline __attribute__((always_inline))
#else
#define PREFETCH(address) ((void)0)
#define INLINE static inline
#endif

/* The hot loops are compiled twice, and the processor decides at run time which copy serves. */
#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>
#include <immintrin.h>
#define HAS_WIDE 1
#define WIDE __attribute__((target("avx2,fma,f16c,popcnt,bmi")))
#else
#define HAS_WIDE 0
#define WIDE
#endif

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

enum { ID_BYTES = 10, LINE = 64, TEXT_SIZE = 256, LOOK_SIZE = 128, DISTANCES = 512 };
enum { CROWDS = 8 };
enum { DAMAGED = 1, NO_MEMORY };

typedef struct {
    const uint64_t *terms;
    const int32_t *pages;
    size_t size;
} Table;

typedef struct {
    size_t shard, rows, entries, vocabulary, postings;
    size_t look_step; /* 0 where one look of zeros stands for all */
    const uint64_t *serials, *starts, *terms, *sites, *urls;
    const uint32_t *columns;
    const float *mtf;
    const uint16_t *looks;
    const uint8_t *ids;
    float *midf, *lengths; /* 0 until a query needs them; threads write the same values */
    /* Any of the rest may be NULL. */
    const uint64_t *posting_starts;
    const uint32_t *posting_rows;
    const uint16_t *posting_impacts;
    const uint8_t *look_codes;
} Segment;

typedef struct {
    Segment *segments;
    Table *tables;
    size_t segment_count, table_count, look_size, run_count;
    double pages, neutral_vis;
    const uint64_t *look_keys;
    const double *look_weights; /* of each dimension */
    const int32_t *look_runs;   /* where each run of 8 dimensions with any weight begins */
} Index;

/* The fields of `Tuning` in indexed.py, which explains them. */
typedef struct {
    double first_postings, row_cost, code_cost, blind, margin, leaders, crowd;
} Tuning;

typedef struct {
    size_t size;
    const uint64_t *terms;
    const float *mtf;
    const uint16_t *look; /* NULL without one */
    const uint64_t *url;  /* its hash, or NULL */
    const Segment *home;  /* of an indexed page, or NULL */
    const uint32_t *columns; /* of its terms there */
} Query;

typedef struct {
    uint32_t column, next; /* `next` is another match in the same slot, or 0 */
    float weight, factor;  /* in the text vector, and that times its MIDF */
} Match;

/* The query in one segment. */
typedef struct {
    const Segment *segment;
    const uint8_t *admitted;
    const double *multipliers; /* from 0 to 1: what further factors make of each row; may be NULL */
    Match *matches;        /* from place 1 on */
    size_t match_count;
    uint32_t *slots; /* by the low bits of a column, its first match */
    int is_indexed;
    uint16_t *sums, *maxima; /* the Text_Sim read so far: of each row, and the most in each block */
    uint8_t *open;           /* admitted, and not scored yet */
} Pairing;

/* Rows of one segment to be scored first, the likeliest first. -1 stands for none. */
typedef struct {
    Pairing *pairing;
    const int64_t *rows;
    size_t count, early; /* see `Fetched` in candidates.py */
} Fetched;

typedef struct {
    double score;
    const uint8_t *id;
    Pairing *pairing;
    uint32_t row;
    float text, vis;
} Ranked;

typedef struct {
    uint64_t group;
    size_t hits;
    double threshold;
} Tally;

typedef struct {
    size_t most, mask; /* `most` is 0 without a cap */
    Tally *tallies;
} Cap;

typedef struct {
    double key;
    Pairing *pairing;
    uint32_t row;
    float text; /* an upper bound; in `Search.known`, the exact value */
} Candidate;

typedef struct {
    const uint32_t *rows;
    const uint16_t *impacts;
    Pairing *pairing;
    size_t left;
    float weight, head; /* `head` is what the next posting adds */
} PostingList;

#define GROWING(type) struct { type *items; size_t count, room; }

/* A key is a root of a score, which has its order and is linear in Text_Sim where that counts. */
typedef struct {
    const Index *index;
    Tuning tuning;
    int is_wide;
    jmp_buf failure;
    void *allocations;

    Query query;
    Match *weighed; /* for each of its terms */
    size_t k, slot_mask;
    double text_power, vis_power, root, least_score;
    double *look; /* NULL without one */
    uint8_t look_code[LOOK_SIZE];
    const double *vis_keys; /* by the distance of codes; may be NULL */
    Pairing *pairings;
    Fetched *fetched;
    size_t fetched_count;

    GROWING(Ranked) best;
    size_t settled; /* so many of them are in order */
    Cap sites, urls;
    double threshold; /* the key that a page of any site needs */

    GROWING(PostingList) lists;
    double read, level, blind, growth;
    GROWING(Candidate) candidates, known;
    GROWING(uint64_t) spare;
    size_t scored, tied;
    double tied_at;
    Candidate tie, crowds[CROWDS]; /* the latest page that tied, and one of each crowd */
    size_t crowd_count;
} Search;

static void fail(Search *s, int why) { longjmp(s->failure, why); }

/* The memory lasts until the search ends. */
static void *allocate(Search *s, size_t count, size_t size) {
    void **block = count < SIZE_MAX / 2 / size ? malloc(count * size + 2 * sizeof(void *)) : NULL;
    if (!block) fail(s, NO_MEMORY);
    *block = s->allocations;
    s->allocations = block;
    return block + 2;
}

static void *zeros(Search *s, size_t count, size_t size) {
    return memset(allocate(s, count, size), 0, count * size);
}

static void free_allocations(Search *s) {
    for (void **block; (block = s->allocations); free(block)) s->allocations = *block;
}

#define RESERVE(s, array, more)                                                     \
    do {                                                                            \
        if ((array).count + (more) > (array).room) {                                \
            const void *old = (array).items;                                        \
            (array).room = 2 * ((array).count + (more));                            \
            (array).items = allocate(s, (array).room, sizeof *(array).items);       \
            if (old) memcpy((array).items, old, (array).count * sizeof *(array).items); \
        }                                                                           \
    } while (0)

INLINE void prefetch_bytes(const void *start, size_t count) {
    for (size_t at = 0; at < count; at += LINE) PREFETCH((const char *)start + at);
}

INLINE double raised(double value, double power) {
    return power == 1 ? value : power == 0 ? 1 : pow(value, power);
}

static size_t power_of_two(size_t least) {
    size_t size = 16;
    while (size < least) size *= 2;
    return size;
}
