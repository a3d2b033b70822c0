/* The query's sketches, as indexer/store/sketches.py makes those of the rows. */

static void hadamard(float *values, size_t size) {
    for (float *v = values; v < values + size; v += 4) {
        const float a = v[0] + v[1], b = v[0] - v[1], c = v[2] + v[3], d = v[2] - v[3];
        v[0] = a + c, v[1] = b + d, v[2] = a - c, v[3] = b - d;
    }
    for (size_t half = 4; half < size; half *= 2)
        for (float *low = values; low < values + size; low += 2 * half)
            for (size_t at = 0; at < half; at += 4) {
                float a[4], b[4];
                memcpy(a, low + at, sizeof a);
                memcpy(b, low + half + at, sizeof b);
                for (size_t lane = 0; lane < 4; lane++) low[at + lane] = a[lane] + b[lane];
                for (size_t lane = 0; lane < 4; lane++) low[half + at + lane] = a[lane] - b[lane];
            }
}

/* Overwrites the WIDTH values. */
static void sketch(float *values, const float *signs, uint64_t *words) {
    for (size_t at = 0; at < WIDTH; at++) values[at] *= signs[at];
    hadamard(values, WIDTH);
    for (size_t at = 0; at < WIDTH; at++) values[at] *= signs[WIDTH + at];
    for (size_t first = BITS; first < WIDTH; first += BITS)
        for (size_t at = 0; at < BITS; at++) values[at] += values[first + at];
    hadamard(values, BITS);
    for (size_t at = 0; at < BITS; at++) words[at / 64] |= (uint64_t)(values[at] > 0) << at % 64;
}

INLINE unsigned ones(uint64_t word) {
#if defined(__GNUC__)
    return (unsigned)__builtin_popcountll(word);
#else
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return (unsigned)(((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
#endif
}

INLINE unsigned hamming(const uint64_t *own, const uint8_t *sketches, size_t row) {
    unsigned distance = 0;
    for (size_t at = 0; at < WORDS; at++) {
        uint64_t word;
        memcpy(&word, sketches + (row * WORDS + at) * sizeof word, sizeof word);
        distance += ones(word ^ own[at]);
    }
    return distance;
}

/* A sketch in FAISS's file lies across two cache lines. */
INLINE void prefetch_sketch(const uint8_t *sketches, size_t row) {
    PREFETCH(sketches + row * (BITS / 8));
    PREFETCH(sketches + (row + 1) * (BITS / 8) - 1);
}
