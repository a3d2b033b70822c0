"""Everything that is drawn for people: HTML, SVG and PNG."""
