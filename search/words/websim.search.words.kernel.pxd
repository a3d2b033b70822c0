# The C types of kernel.py. Python's own checks of types and bounds stay on.
# Cython finds this file by the module's full name, which the folders do not spell.

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

ctypedef Py_ssize_t Int

cdef double _K1, _NAMES_AS_CONTENT, _NAMES_ALONE, _NAMES_K1, _LINKS_AS_NAMES, _IDF_FLOOR
cdef double _ANY_LINE, _NEARNESS_K1, _LEAST_EXACT, _INEXACT
cdef const double[::1] _LINE_WEIGHTS
cdef Int _ROLES, _TITLE, _LEVEL_BITS, _KIND_BITS, _WIDEST_GAP, _LONGEST_SPAN
cdef Int _SNIPPET_BYTES, _LEAD_BYTES, _MOST_SIGNS, _SIGN_BYTES
cdef bytes _LINE_BREAK, _ELLIPSIS, _AROUND_WORDS

@cython.final
cdef class Postings:
    cdef readonly Int first, pages, token_count
    cdef const int32_t[::1] targets, sources
    cdef const uint64_t[::1] keys
    cdef const uint32_t[::1] key_words, posting_starts, postings, holder_starts, holders
    cdef const uint32_t[::1] text_starts, texts, token_starts
    cdef const uint8_t[::1] tokens

    @cython.locals(hashed=uint64_t, at=Int)
    cpdef dict words(self, dict keys, set hashes)
    @cython.locals(low=Int, high=Int, middle=Int, step=Int)
    cdef Int _first_key(self, uint64_t hashed) except -1

@cython.final
cdef class Sums:
    cdef list _indexes
    cdef const uint8_t[::1] _counted
    cdef const int32_t[::1] _next_alike
    cdef const double[::1] _levels
    cdef double[::1] _content, _names, _sums
    cdef int32_t[::1] _holders, _matched
    cdef uint64_t[::1] _terms
    cdef Int _pages, _holder_count, _matched_count

    @cython.locals(at=Int)
    cpdef Int count(self, list forms) except -1
    cpdef double idf(self, Int holders) except -1
    @cython.locals(at=Int, page=Int, scale=double, names=double, every=double)
    cpdef Int add(self, list forms, double weight, uint64_t bit) except -1
    @cython.locals(
        at=Int, page=Int, kept=Int, count=Int, own=uint64_t, is_admitted=uint8_t[::1],
        pages=int32_t[::1], sums=double[::1], terms=uint64_t[::1],
    )
    cpdef tuple take(self, admitted, uint64_t any_of, uint64_t all_of)
    @cython.locals(
        index=Postings, word=Int, weight=double, at=Int, posting=Int, row=Int, mask=Int,
        number=Int, page=Int, link=Int, count=Int, name=double,
    )
    cdef void _gather(self, list forms) except *

@cython.final
cdef class Texts:
    cdef Postings _index
    cdef const double[::1] _shares, _pair_shares
    cdef object _mark_bytes
    cdef uint16_t[::1] _marks
    cdef Int _size, _telling, _end, _place
    cdef double _best, _best_shown

    @cython.locals(index=Postings, word=Int, weight=double, at=Int, holder=Int, bit=Int, exact=Int)
    cpdef void mark(self, marked, Int number) except *
    @cython.locals(
        line=Int, first=Int, place=Int, last=Int, at=Int, start=Int, gap=Int, span=Int, pairs=Int,
        following=Int, words=Int, adjacent=Int, after_last=Int, close=Int, near=double,
    )
    cpdef tuple read(self, Int row)
    @cython.locals(
        index=Postings, role=Int, at=Int, length=Int, share=double, filled=double, most=double,
        value=double, shown=double,
    )
    cdef void _judge(self, Int line, Int place, Int bits, Int pairs) except *
    @cython.locals(index=Postings, token=Int, mark=Int, before=Int, byte=Int)
    cdef inline Int _mark_before(self, Int at) except -1
    @cython.locals(index=Postings)
    cdef inline bint _ends_clause(self, Int at) except -1
    @cython.locals(token=Int)
    cdef inline Int _length(self, Int at) except -1
    @cython.locals(
        index=Postings, end=Int, at=Int, lead=Int, letters=Int, token=Int, start=Int,
        stop=Int, left=Int, byte=Int, mark=Int, text=bytearray, marks=list,
    )
    cpdef tuple snippet(self, Int row, Int place)
    cdef tuple _trimmed(self, Int start, Int stop, Int left, Int right)
    @cython.locals(
        index=Postings, line=Int, end=Int, at=Int, each=Int, words=Int, found=Int, token=Int,
        byte=Int, text=bytearray,
    )
    cpdef str lines(self, Int row, Int following)
