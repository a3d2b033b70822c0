# The C types of flow.py. Python's own checks of types and bounds stay on.
# Cython finds this file by the module's full name, which the folders do not spell.

cimport cython

cdef double _LINE, _LETTER, _FIXED_LETTER, _IDEOGRAPH, _NARROWEST
cdef double _CELL_SHARE, _CELL_GAP, _COLUMN_GAP, _ONE_LINE
cdef int _DEEPEST, _INLINE, _BLOCK, _CELL, _ATOM, _BREAK, _NONE
cdef list _NO_RECT

@cython.final
cdef class _Tag:
    cdef str name
    cdef object kind
    cdef int flow
    cdef double margin, indent, width, height
    cdef bint is_button, may_hide, is_anchor, is_details, restyles

@cython.final
cdef class _Font:
    cdef object style, number
    cdef double size, letter
    cdef bint link, is_code
    cdef dict inside

@cython.final
@cython.no_gc
cdef class _Open:
    cdef object node, box
    cdef _Tag tag
    cdef _Font font
    cdef double x, y, left, right, reach, row_bottom

@cython.final
cdef class Walk:
    cdef readonly list nodes, attributes, tags, names, parents, kinds, links, rects
    cdef readonly list texts, run_rects, run_boxes, run_styles, styles
    cdef object _visibility
    cdef dict _verdicts, _tags, _fonts
    cdef double _left, _right, _x, _y, _line, _margin, _reach, _row_bottom
    cdef bint _ends_in_word, _in_code, _ended_by_block
    cdef list _gap

    @cython.locals(holder=_Open, inner=_Open, opened=_Open, entered=list, name=str)
    cdef _walk(self, root)
    @cython.locals(tag=_Tag, own=dict, names=str, may_hide=bint, opened=_Open)
    cdef _Open _element(self, node, str name, _Open holder, Py_ssize_t depth)
    cdef _Font _font(self, style)
    cdef _add(self, node, str tag, dict own, str names, parent, kind, bint link)
    cdef _set_rect(self, Py_ssize_t box, double x, double y, double width, double height)
    @cython.locals(font=_Font)
    cdef _enter(self, _Open opened, dict own, str names)
    cdef _open_cell(self, node)
    cdef _leave(self, _Open inner, _Open holder)
    cdef _end_line(self)
    cdef _break(self, _Font font)
    cdef _space(self)
    @cython.locals(words=str)
    cdef _text(self, str text, box, _Font font)
    @cython.locals(words=str, indent=str)
    cdef _code(self, str line, box, _Font font)
    cdef _code_space(self, str space)
    cdef _end_code_line(self)
    cdef _end_code(self)
    @cython.locals(letters=double, lines=double)
    cdef _run(self, str text, str words, box, _Font font)
    @cython.locals(width=double, height=double)
    cdef _atom(self, node, _Tag tag, dict own, str names, _Open holder)
    cdef double _advance(self, double width, double height) noexcept

cdef int _pixels(str value) except -1
