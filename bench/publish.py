"""The table and the chart of one run."""

import datetime
import platform
import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import latentfit as lf
from harness import machine_limits

PACKAGES = "numpy scipy pandas ikpls plskit scikit-learn pls4all chemotools fastpls jax".split()  # noqa: SIM905


@dataclass
class Row:
    kind: str
    size: str
    target: float | None
    flops: float
    bytes_read: float
    seconds: float
    peer: str = ""
    peer_seconds: float = 0

    @property
    def lead(self) -> float:
        return self.peer_seconds / self.seconds

    @property
    def is_missed(self) -> bool:
        return self.target is not None and self.lead < self.target


def as_time(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1e3 * seconds:.3g} ms"


def as_ratio(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 1.5 else 2}f}×"


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    installed = [name for name in PACKAGES if any(metadata.distributions(name=name))]
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in installed)
    build = lf.build_info()
    return (
        f"Measured on {datetime.date.today()}: {model[1] if model else platform.processor()}, "
        f"{build['threads']} threads, {platform.system()}, Python {platform.python_version()}.\n"
        f"latentfit {build['version']} ({build['instruction_set']}, {build['compiler']}, "
        f"Eigen {build['eigen']}).\nPeers: {versions}."
    )


def report(rows: list[Row], import_seconds: float) -> str:
    lines = [
        describe_machine(),
        "",
        "| Job | Size | latentfit | Fastest peer | Its time | Lead | Target |",
        "|---|---|--:|---|--:|--:|--:|",
    ]
    for row in rows:
        target = f"{row.target:g}×" + ", missed" * row.is_missed if row.target else ""
        cells = row.kind, row.size, as_time(row.seconds), row.peer, as_time(row.peer_seconds)
        lines.append(f"| {' | '.join(cells)} | **{as_ratio(row.lead)}** | {target} |")
    lines += ["", f"`import latentfit` takes {as_time(import_seconds)} beyond NumPy's import."]

    if large := [row for row in rows if row.flops or row.bytes_read]:
        flops, bandwidth = machine_limits()
        lines += [
            "",
            f"NumPy's matrix product reaches {flops / 1e9:.0f} GFLOPS here, and its `X @ b` reads "
            f"{bandwidth / 1e9:.0f} GB/s. The large jobs reach:",
            "",
            "| Job | Size | Limit | Share |",
            "|---|---|---|--:|",
        ]
        for row in large:
            share = (row.flops / flops + row.bytes_read / bandwidth) / row.seconds
            limit = "matrix product" if row.flops else "memory"
            lines.append(f"| {row.kind} | {row.size} | {limit} | {share:.0%} |")
    return "\n".join(lines)


def draw(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    kinds = list(dict.fromkeys(row.kind for row in rows))
    rows = sorted((row for row in rows if row.target), key=lambda row: kinds.index(row.kind))
    figure = Figure(figsize=(9, 0.9 + 0.21 * len(rows)), layout="constrained")
    ax = figure.subplots()
    places = range(len(rows))
    colours = ["#c4562d" if row.is_missed else "#2f6f9f" for row in rows]
    ax.barh(places, [row.lead - 1 for row in rows], left=1, color=colours, height=0.7)
    ax.plot([row.target for row in rows], places, "k|", markersize=10, mew=1.5, label="target")
    for place, row in enumerate(rows):
        ax.text(
            1.08 * max(row.lead, row.target or 1, 1), place, as_ratio(row.lead), va="center", size=8
        )
    ax.set_yticks(places, [f"{row.kind}: {row.size}" for row in rows], size=8)
    leads = [1, *(row.lead for row in rows)]
    ax.set(xscale="log", xlim=(0.7 * min(leads), 2.2 * max(leads)), ylim=(len(rows), -1))
    ax.set_xlabel("Time of the fastest peer ÷ time of latentfit (red: target missed)")
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.axvline(1, color="black", linewidth=0.8)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=110)


def write(rows: list[Row], text: str, docs: Path) -> None:
    """Replace the chart, and what stands between the page's two markers."""
    page = docs / "performance.md"
    before, _, rest = page.read_text(encoding="utf-8").partition("<!-- results -->\n")
    _, _, after = rest.partition("<!-- end of results -->\n")
    draft = page.with_suffix(".tmp")
    draft.write_text(f"{before}<!-- results -->\n{text}\n<!-- end of results -->\n{after}", "utf-8")
    draft.replace(page)
    draw(rows, docs / "images" / "performance.png")
