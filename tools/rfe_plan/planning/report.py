"""A plan as one page that needs no network."""

import base64
import io
from importlib.resources import files

import matplotlib.pyplot as plt
from jinja2 import Template

from .advice import details, headlines
from .display import html_tables, plain_notes
from .plan import Plan


def report(plan: Plan, source: str, code: str) -> str:
    figure, png = plan.chart(), io.BytesIO()
    figure.savefig(png, format="png", dpi=220, metadata={"Software": None})
    plt.close(figure)
    text = files(__package__).joinpath("report.html").read_text("utf-8")
    words = {"headlines": headlines(plan), "details": [source, *details(plan)], "notes": plain_notes(plan)}
    page, picture = Template(text, autoescape=True, trim_blocks=True), base64.b64encode(png.getvalue())
    return page.render(words, picture=picture.decode(), code=code, tables=html_tables(plan), columns=plan)
