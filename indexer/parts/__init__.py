"""The parts of a page that can be searched for: forms, tables, lists, menus and cards."""
