/* Vis_Sim, exactly. */

enum { RUN = 8 };
#define UNKNOWN -1.0f /* the Vis_Sim of an unrendered page */

/* A finite half as a float, in steps that compilers turn into vector code. */
INLINE float widened(uint16_t half) {
    const uint32_t sign = (uint32_t)(half & 0x8000) << 16, size = half & 0x7FFF;
    const uint32_t tiny = 0u - (size < 0x400); /* it has no leading 1, so take one off */
    const uint32_t bits = sign | ((size << 13) + (112u << 23) + (tiny & 1u << 23));
    const uint32_t surplus_bits = sign | (tiny & 113u << 23);
    float value, surplus;
    memcpy(&value, &bits, sizeof value);
    memcpy(&surplus, &surplus_bits, sizeof surplus);
    return value - surplus;
}

/* Each lane's share of a look's product with the query, and of its squared length. */
typedef struct {
    double dots[RUN], squares[RUN];
} Lanes;

static void look_sums(const Search *s, const uint16_t *look, const uint16_t *next, Lanes *out) {
    const Index *index = s->index;
    Lanes sums = {{0}, {0}};
    for (size_t run = 0; run < index->run_count; run++) {
        const size_t at = (size_t)index->look_runs[run];
        PREFETCH(next + at);
        for (size_t lane = 0; lane < RUN; lane++) {
            const double value = widened(look[at + lane]);
            sums.dots[lane] += value * s->look[at + lane];
            sums.squares[lane] += value * value * index->look_weights[at + lane];
        }
    }
    *out = sums;
}

#if HAS_WIDE
WIDE static void wide_look_sums(const Search *s, const uint16_t *look, const uint16_t *next,
                                Lanes *out) {
    const Index *index = s->index;
    const double *query = s->look, *weights = index->look_weights;
    __m256d dots0 = _mm256_setzero_pd(), dots1 = dots0, squares0 = dots0, squares1 = dots0;
    for (size_t run = 0; run < index->run_count; run++) {
        const size_t at = (size_t)index->look_runs[run];
        const __m256 values = _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(look + at)));
        const __m256d low = _mm256_cvtps_pd(_mm256_castps256_ps128(values));
        const __m256d high = _mm256_cvtps_pd(_mm256_extractf128_ps(values, 1));
        PREFETCH(next + at);
        dots0 = _mm256_fmadd_pd(low, _mm256_loadu_pd(query + at), dots0);
        dots1 = _mm256_fmadd_pd(high, _mm256_loadu_pd(query + at + 4), dots1);
        squares0 = _mm256_fmadd_pd(low * low, _mm256_loadu_pd(weights + at), squares0);
        squares1 = _mm256_fmadd_pd(high * high, _mm256_loadu_pd(weights + at + 4), squares1);
    }
    _mm256_storeu_pd(out->dots, dots0), _mm256_storeu_pd(out->dots + 4, dots1);
    _mm256_storeu_pd(out->squares, squares0), _mm256_storeu_pd(out->squares + 4, squares1);
}
#else
#define wide_look_sums look_sums
#endif

INLINE const uint16_t *look_of(const Search *s, const Pairing *p, size_t row) {
    return p->segment->looks + row * p->segment->look_step;
}

static int is_blank(const Index *index, const uint16_t *look) {
    uint16_t bits = 0;
    for (size_t at = 0; at < index->look_size; at++) bits |= look[at];
    return !(bits & 0x7FFF);
}

/* `next` is the look that will be asked for after this one. */
static float vis_sim(const Search *s, const uint16_t *look, const uint16_t *next) {
    Lanes sums;
    double dot = 0, squares = 0;
    (s->is_wide ? wide_look_sums : look_sums)(s, look, next, &sums);
    for (size_t lane = 0; lane < RUN; lane++) dot += sums.dots[lane], squares += sums.squares[lane];
    if (squares > 0) return dot > 0 ? (float)LESSER(dot / sqrt(squares), 1) : 0;
    return is_blank(s->index, look) ? UNKNOWN : 0;
}

INLINE double counted(const Search *s, float vis) { return vis < 0 ? s->index->neutral_vis : vis; }

static void weigh_look(Search *s) {
    const Index *index = s->index;
    const uint16_t *look = s->query.look;
    double squares = 0;
    s->look = zeros(s, index->look_size, sizeof *s->look);
    for (size_t run = 0; run < index->run_count; run++)
        for (size_t at = (size_t)index->look_runs[run], end = at + RUN; at < end; at++) {
            const double value = widened(look[at]);
            s->look[at] = value * index->look_weights[at];
            squares += value * s->look[at];
        }
    const double scale = 1 / GREATER(sqrt(squares), 1e-30);
    for (size_t at = 0; at < index->look_size; at++) s->look[at] *= scale;
}
