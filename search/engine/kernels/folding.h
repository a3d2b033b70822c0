/* The query's vectors for FAISS, as indexer/store/folding.py and faiss_index.py make the rows'. */

enum { QUARTERS = 4 };

INLINE void fold_in(float *folded, size_t size, uint64_t key, float weight) {
    const size_t width = size / QUARTERS;
    for (size_t quarter = 0; quarter < QUARTERS; quarter++, key >>= 16)
        folded[quarter * width + key % width] += weight * ((float)(key >> 15 & 1) - 0.5f);
}

static void divide(float *values, size_t size, float squares) {
    const float scale = 1 / GREATER(sqrtf(squares), 1e-30f);
    for (size_t at = 0; at < size; at++) values[at] *= scale;
}

static void fold_text(const Search *s, float *folded) {
    float squares = 0;
    memset(folded, 0, TEXT_SIZE * sizeof *folded);
    for (size_t i = 0; i < s->query.size; i++)
        fold_in(folded, TEXT_SIZE, s->query.terms[i], s->weighed[i].weight);
    for (size_t at = 0; at < TEXT_SIZE; at++) squares += folded[at] * folded[at];
    divide(folded, TEXT_SIZE, squares);
}

static void fold_look(const Search *s, float *folded) {
    const Index *index = s->index;
    uint32_t filled[LINE];
    float squares = 0;
    memset(folded, 0, LOOK_SIZE * sizeof *folded);
    for (size_t first = 0; s->query.look && first < index->look_size; first += LINE) {
        size_t count = 0;
        for (size_t at = first; at < LESSER(first + LINE, index->look_size); at++) {
            filled[count] = (uint32_t)at;
            count += s->query.look[at] != 0;
        }
        for (const uint32_t *at = filled; at < filled + count; at++) {
            const float value = widened(s->query.look[*at]) * sqrtf((float)index->look_weights[*at]);
            fold_in(folded, LOOK_SIZE, index->look_keys[*at], value);
            squares += value * value;
        }
    }
    divide(folded, LOOK_SIZE, squares);
}

static void encode_look(Search *s) {
    float folded[LOOK_SIZE];
    fold_look(s, folded);
    for (size_t at = 0; at < LOOK_SIZE; at++) {
        const float step = (folded[at] + 0.5f) * 255;
        s->look_code[at] = (uint8_t)(step > 0 ? LESSER(step, 255) : 0);
    }
}

INLINE const uint8_t *code_of(const Segment *g, size_t row) { return g->look_codes + row * LOOK_SIZE; }

/* The squared distance of two folded looks, in 255ths. */
INLINE uint32_t squares_between(const uint8_t *one, const uint8_t *other) {
    int32_t squares = 0;
    for (size_t at = 0; at < LOOK_SIZE; at++) {
        const int16_t gap = (int16_t)(one[at] - other[at]);
        squares += gap * gap;
    }
    return (uint32_t)squares;
}

INLINE double key_at(const Search *s, uint32_t squares) {
    return s->vis_keys[LESSER((size_t)sqrtf((float)squares), DISTANCES - 1)];
}

/* The squared distance from which a look alone keeps a page below the threshold. */
static uint32_t too_far(const Search *s) {
    uint32_t near = 0;
    for (uint32_t step = DISTANCES / 2; step; step /= 2)
        near += s->vis_keys[near + step] >= s->threshold ? step : 0;
    return near + 1 < DISTANCES ? (near + 1) * (near + 1) : UINT32_MAX;
}

/* The most that a row's look can make of its key. */
INLINE double look_bound(const Search *s, const Segment *g, size_t row) {
    if (!s->vis_keys || !g->look_codes) return 1;
    return key_at(s, squares_between(s->look_code, code_of(g, row)));
}
