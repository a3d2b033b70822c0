/* Scores candidates exactly, the highest bounds first, and passes over the copies in a crowd. */

enum { BATCH = 8, NEAR = 50 }; /* codes as near as that have a Vis_Sim of about TIE */
#define TIE 0.98       /* the pages of a crowd reach this share of the threshold */
#define SAME_LOOK 1e-4 /* looks lie close together even where pages differ, so only equal ones tie */
#define TELLING 0.5    /* pages that reach this share of it show how much stays unread */

static void sift(Candidate *heap, size_t count, size_t at) {
    const Candidate sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].key > heap[child].key;
        if (heap[child].key <= sinking.key) break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static void heap_candidates(Search *s) {
    for (size_t at = s->candidates.count / 2; at--;) sift(s->candidates.items, s->candidates.count, at);
}

/* Whether `c` is a near copy of a crowd's page, with no sign of being the better one. */
static int is_like(const Search *s, const Candidate *c, const Candidate *member) {
    const Segment *g = c->pairing->segment, *theirs = member->pairing->segment;
    if (threshold_for(s, g, c->row) < threshold_for(s, theirs, member->row)) return 0;
    if (multiplier_of(c->pairing, c->row) > multiplier_of(member->pairing, member->row)) return 0;
    if (s->text_power) {
        const uint16_t sum = c->pairing->sums[c->row], most = member->pairing->sums[member->row];
        if (sum > most || sum < TIE * most) return 0;
    }
    if (!s->vis_power) return 1;
    if (!g->look_codes || !theirs->look_codes) return 0;
    const uint32_t squares = squares_between(code_of(g, c->row), code_of(theirs, member->row));
    return squares <= (s->text_power ? NEAR * NEAR : 0);
}

INLINE int reaches(const Search *s, const Candidate *c) {
    if (c->key < threshold_for(s, c->pairing->segment, c->row)) return 0;
    for (size_t i = 0; i < LESSER(s->crowd_count, CROWDS); i++)
        if (is_like(s, c, s->crowds + i)) return 0;
    return 1;
}

static void drop_below_threshold(Search *s) {
    size_t kept = 0;
    for (size_t at = 0; at < s->candidates.count; at++) {
        s->candidates.items[kept] = s->candidates.items[at];
        kept += reaches(s, s->candidates.items + at);
    }
    s->candidates.count = kept;
}

/* The hits come from a crowd, and are so like the query that no page can be much better. */
INLINE int has_twins(const Search *s) {
    return s->crowd_count && s->threshold >= (s->text_power ? TIE : 1 - SAME_LOOK);
}

/* The look goes first: it is cheaper, and often rules a page out. */
static void score_batch(Search *s, Candidate *batch, size_t count) {
    float vis[BATCH];
    size_t left = 0;
    s->scored += count;
    for (size_t i = 0; i < count; i++) {
        batch[i].pairing->open[batch[i].row] = 0;
        PREFETCH(batch[i].pairing->segment->starts + batch[i].row);
    }
    for (size_t i = 0; i < count; i++) {
        Candidate c = batch[i];
        const Candidate *next = batch + LESSER(i + 1, count - 1);
        vis[left] = s->vis_power ? vis_sim(s, look_of(s, c.pairing, c.row),
                                           look_of(s, next->pairing, next->row)) : 1;
        c.key = key_of(s, counted(s, vis[left]), s->vis_power) * multiplier_key(s, c.pairing, c.row);
        const double threshold = threshold_for(s, c.pairing->segment, c.row);
        if (c.text * c.key >= threshold) {
            if (s->text_power && !left) prefetch_text(c.pairing->segment, c.row);
            batch[left++] = c;
        } else if (s->text_power && c.text * c.key >= TIE * threshold) s->tied++, s->tie = c;
    }
    RESERVE(s, s->known, BATCH);
    for (size_t i = 0; i < left; i++) {
        Candidate c = batch[i];
        if (s->text_power) {
            if (i + 1 < left) prefetch_text(batch[i + 1].pairing->segment, batch[i + 1].row);
            c.key *= c.text = text_sim(s, c.pairing, c.row);
            if (c.key >= TELLING * s->threshold) s->known.items[s->known.count++] = c;
        }
        const double share = c.key / threshold_for(s, c.pairing->segment, c.row);
        if (s->text_power ? share >= TIE && share * TIE <= 1 : fabs(share - 1) < SAME_LOOK)
            s->tied++, s->tie = c;
        if (share >= 1) offer(s, c.pairing, c.row, c.text, vis[i]);
    }
    if (s->best.count > s->settled + s->settled / 8) settle_best(s);
    if (TIE * s->threshold > s->tied_at) s->tied_at = s->threshold, s->tied = 0;
}

/* Scores those of the rows that are still open, and whose looks do not rule them out. */
static void score_fetched(Search *s, const Fetched *fetched) {
    Pairing *p = fetched->pairing;
    const Segment *g = p->segment;
    Candidate batch[BATCH];
    size_t count = 0;
    for (const int64_t *row = fetched->rows; row < fetched->rows + fetched->count; row++) {
        const int follows_none = row > fetched->rows && row[-1] < 0;
        if (*row < -1 || *row >= (int64_t)g->rows || (*row >= 0 && follows_none)) fail(s, DAMAGED);
        if (*row >= 0 && s->vis_keys && g->look_codes) prefetch_bytes(code_of(g, *row), LOOK_SIZE);
        if (*row >= 0 && s->text_power) PREFETCH(g->starts + *row);
    }
    for (const int64_t *row = fetched->rows; row < fetched->rows + fetched->count; row++) {
        if (*row < 0 || !p->open[*row]) continue;
        batch[count] = (Candidate){look_bound(s, g, *row), p, (uint32_t)*row, 1};
        if (batch[count].key < threshold_for(s, g, *row)) continue;
        p->open[*row] = 0;
        if (++count == BATCH) score_batch(s, batch, count), count = 0;
    }
    score_batch(s, batch, count);
    settle_best(s);
}

/* Scores about `most` candidates, the highest bounds first, and goes on while it meets a crowd. */
static void score_candidates(Search *s, size_t most) {
    Candidate *heap = s->candidates.items, batch[BATCH];
    int is_tying = 0;
    heap_candidates(s);
    for (size_t done = 0; (done < most || is_tying) && !has_twins(s); done += BATCH) {
        const size_t tied = s->tied;
        size_t count = 0;
        while (count < BATCH && s->candidates.count && heap->key >= s->threshold) {
            batch[count] = *heap;
            count += reaches(s, heap);
            *heap = heap[--s->candidates.count];
            sift(heap, s->candidates.count, 0);
        }
        if (!count) break;
        score_batch(s, batch, count);
        is_tying = isfinite(s->tuning.crowd) && s->tied > tied + BATCH / 2;
        if ((double)s->tied >= s->tuning.crowd) {
            s->crowds[s->crowd_count++ % CROWDS] = s->tie, s->tied = 0;
            drop_below_threshold(s);
            heap_candidates(s);
        }
    }
    settle_best(s);
    drop_below_threshold(s);
}
