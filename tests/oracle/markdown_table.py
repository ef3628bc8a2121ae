"""Tables that read well in a terminal and in Markdown."""


def render(*rows: list[str]) -> str:
    """The first row is the heading. Every column but the first is aligned to the right."""
    first, *others = (max(3, *map(len, column)) for column in zip(*rows, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    lines = [[row[0].ljust(first), *map(str.rjust, row[1:], others)] for row in [rows[0], rule, *rows[1:]]]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
