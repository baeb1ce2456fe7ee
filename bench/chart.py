"""The comparison as an SVG chart of input megabytes a second."""

PANEL_WIDTH, BAR_WIDTH, LABEL_WIDTH, ROW, COLUMNS = 290, 160, 66, 19, 3
INK, OURS, OTHERS = "#1f2328", "#0b6e99", "#aab2bb"


def bars(times: dict[str, dict[str, float]], megabytes: int) -> str:
    """A panel for each conversion, all on one scale. `cp` converts nothing, and is left out."""
    speeds = {name: {tool: megabytes / s for tool, s in tools.items() if tool != "cp"} for name, tools in times.items()}
    top = max(max(tools.values()) for tools in speeds.values())
    panel_height = ROW * (max(map(len, speeds.values())) + 2)
    width, height = PANEL_WIDTH * COLUMNS, 44 + panel_height * -(-len(speeds) // COLUMNS)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' font-family="sans-serif" font-size="13" fill="{INK}">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="24" font-size="15">Megabytes of input a second; longer is faster</text>',
    ]
    for index, (name, tools) in enumerate(speeds.items()):
        x, y = 12 + PANEL_WIDTH * (index % COLUMNS), 56 + panel_height * (index // COLUMNS)
        parts.append(f'<text x="{x}" y="{y}" font-weight="bold">{name}</text>')
        for row, (tool, speed) in enumerate(tools.items(), 1):
            left, base, length = x + LABEL_WIDTH, y + ROW * row, max(1, round(BAR_WIDTH * speed / top))
            parts += [
                f'<text x="{x}" y="{base}">{tool}</text>',
                f'<rect x="{left}" y="{base - 12}" width="{length}" height="14" fill="{OTHERS if row > 1 else OURS}"/>',
                f'<text x="{left + length + 6}" y="{base}">{speed:,.0f}</text>',
            ]
    return "\n".join([*parts, "</svg>\n"])
