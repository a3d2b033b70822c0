/* A short cut for a query that is one of a crowd, where any of the crowd will do as its hits. */

/* The most Text_Sim that a page can have from the lists of more than `rare` postings. */
static double most_from_common(const Search *s, size_t rare) {
    double most = 0, squares = 0;
    for (const PostingList *list = s->lists.items; list < s->lists.items + s->lists.count; list++) {
        if (list > s->lists.items && list->pairing != list[-1].pairing) squares = 0;
        squares += list->left > rare ? list->weight * list->weight : 0;
        most = GREATER(most, squares);
    }
    return sqrt(most);
}

/* Reading a crowd's postings takes as long as it is large. So if no page could be much better than
 * the candidates from FAISS, only the pages that share a rare term with the query are added. */
static int is_answered_by_a_crowd(Search *s) {
    const PostingList *lists = s->lists.items, *end = lists + s->lists.count;
    const size_t few = s->k + BATCH;
    int has_crowd = 0;
    for (const PostingList *list = lists; list < end; list++)
        has_crowd |= (double)list->left > s->tuning.crowd;
    if (!has_crowd || s->threshold < TIE * most_from_common(s, few)) return 0;
    int64_t *rows = allocate(s, few, sizeof *rows);
    for (const PostingList *list = lists; list < end; list++) {
        if (list->left > few) continue;
        for (size_t at = 0; at < list->left; at++) rows[at] = list->rows[at];
        score_fetched(s, &(Fetched){list->pairing, rows, list->left});
    }
    return 1;
}
