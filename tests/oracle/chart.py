"""A bar for each of the benchmark's ratios, as an SVG that reads on a light page and on a dark one."""

import math
from html import escape

from timing import number

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 270, 60, 44, 32
STYLE = (
    "text{font:13px sans-serif;fill:#777}line{stroke:#888;opacity:.3}"
    "rect{fill:#3a7ebf}path{stroke:#e8871e;stroke-width:3}"
)


def render(bars: list[tuple[str, float, float]]) -> str:
    """Each bar is a label, a ratio and its target. The scale is logarithmic, from 1."""
    decades = max(1, math.ceil(math.log10(max(max(ratio, target) for _, ratio, target in bars))))
    bottom = TOP + ROW * len(bars)

    def x(ratio: float) -> int:
        return LEFT + round((WIDTH - LEFT - RIGHT) * math.log10(max(ratio, 1)) / decades)

    title = "Times better than Hadoop 3.5.0; the orange mark is the target"
    parts = [f"<title>{title}</title><style>{STYLE}</style>", f'<text x="{LEFT}" y="22">{title}</text>']
    for tick in (10**power for power in range(decades + 1)):
        parts.append(f'<line x1="{x(tick)}" x2="{x(tick)}" y1="{TOP - 6}" y2="{bottom}"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 18}" text-anchor="middle">{tick:,}x</text>')
    for y, (label, ratio, target) in zip(range(TOP, bottom, ROW), bars, strict=True):
        parts.append(f'<text x="{LEFT - 10}" y="{y + 15}" text-anchor="end">{escape(label)}</text>')
        parts.append(f'<rect x="{LEFT}" y="{y}" width="{x(ratio) - LEFT}" height="20"/>')
        parts.append(f'<path d="M{x(target)} {y - 3}v26"/>')
        parts.append(f'<text x="{x(max(ratio, target)) + 8}" y="{y + 15}">{number(ratio, "x")}</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 {WIDTH} {bottom + 28}" width="{WIDTH}">'
    return "\n".join([head, *parts, "</svg>\n"])
