/* The best pages so far, and the threshold that a page has to reach to join them. */

/* Keys of the look and of a multiplier are kept from underflowing to 0, which only raises a
 * bound. Every product of them lies above the least threshold. */
#define LEAST_KEY 1e-120
#define LEAST_THRESHOLD 1e-300
#define ROUNDING (1 - 1e-9)

INLINE double key_of(const Search *s, double similarity, double power) {
    const double key = raised(similarity, power / s->root);
    return GREATER(key, LEAST_KEY);
}

INLINE double multiplier_of(const Pairing *p, size_t row) {
    return p->multipliers ? p->multipliers[row] : 1;
}

INLINE double multiplier_key(const Search *s, const Pairing *p, size_t row) {
    return p->multipliers ? key_of(s, p->multipliers[row], 1) : 1;
}

static double threshold_of(const Search *s, double score) {
    const double key = raised(score, 1 / s->root) * ROUNDING;
    return GREATER(key, LEAST_THRESHOLD);
}

INLINE Tally *tally_of(const Cap *cap, uint64_t group) {
    size_t at = group & cap->mask;
    while (cap->tallies[at].hits && cap->tallies[at].group != group) at = (at + 1) & cap->mask;
    return cap->tallies + at;
}

/* A site or URL that has reached its cap has a higher threshold of its own. */
INLINE double threshold_for(const Search *s, const Segment *g, size_t row) {
    const double site = s->sites.tallies ? tally_of(&s->sites, g->sites[row])->threshold : 0;
    const double url = s->urls.tallies ? tally_of(&s->urls, g->urls[row])->threshold : 0;
    return GREATER(GREATER(site, url), s->threshold);
}

static int best_first(const void *one, const void *other) {
    const Ranked *a = one, *b = other;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    const int by_id = memcmp(a->id, b->id, ID_BYTES);
    if (by_id || a->row != b->row) return by_id ? by_id : a->row < b->row ? -1 : 1;
    return (a->pairing > b->pairing) - (a->pairing < b->pairing);
}

static void clear_tallies(Search *s, Cap *cap) {
    if (!cap->most) return;
    if (2 * s->best.count > cap->mask) {
        cap->mask = power_of_two(GREATER(4 * s->best.count, 128)) - 1;
        cap->tallies = allocate(s, cap->mask + 1, sizeof(Tally));
    }
    memset(cap->tallies, 0, (cap->mask + 1) * sizeof(Tally));
}

INLINE int is_full(const Cap *cap, uint64_t group) {
    return cap->most && tally_of(cap, group)->hits == cap->most;
}

static void count_hit(const Search *s, const Cap *cap, uint64_t group, double score) {
    if (!cap->most) return;
    Tally *tally = tally_of(cap, group);
    tally->group = group;
    if (++tally->hits == cap->most) tally->threshold = threshold_of(s, score);
}

/* Sorts in the pages that were offered since the last time, and raises the thresholds. */
static void settle_best(Search *s) {
    size_t kept = 0;
    if (s->settled == s->best.count) return;
    qsort(s->best.items, s->best.count, sizeof(Ranked), best_first);
    clear_tallies(s, &s->sites);
    clear_tallies(s, &s->urls);
    for (size_t at = 0; at < s->best.count && kept < s->k; at++) {
        const Ranked hit = s->best.items[at];
        if (s->sites.most || s->urls.most) {
            const Segment *g = hit.pairing->segment;
            if (is_full(&s->sites, g->sites[hit.row]) || is_full(&s->urls, g->urls[hit.row])) continue;
            count_hit(s, &s->sites, g->sites[hit.row], hit.score);
            count_hit(s, &s->urls, g->urls[hit.row], hit.score);
        }
        s->best.items[kept++] = hit;
    }
    s->settled = s->best.count = kept;
    if (kept == s->k) s->threshold = threshold_of(s, s->best.items[kept - 1].score);
}

/* Each row may be offered once. A similarity that does not count may be anything. */
static void offer(Search *s, Pairing *p, size_t row, float text, float vis) {
    const Segment *g = p->segment;
    const double score =
        raised(text, s->text_power) * raised(counted(s, vis), s->vis_power) * multiplier_of(p, row);
    if (!(score > 0 && score >= s->least_score) || (s->query.url && g->urls[row] == *s->query.url)) return;
    const Ranked hit = {score, g->ids + row * ID_BYTES, p, (uint32_t)row, text, vis};
    if (s->settled == s->k && best_first(&hit, s->best.items + s->k - 1) > 0) return;
    RESERVE(s, s->best, 8);
    s->best.items[s->best.count++] = hit;
    if (s->best.count > s->settled + s->settled / 2) settle_best(s);
}
