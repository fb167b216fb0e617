"""`recommend --report`: one offline page for someone who must be convinced."""

import jinja2

from cfmeta.evaluation.measures import find_measure
from cfmeta.selection import wording
from cfmeta.selection.answer import Recommendation


def answer_page(answer: Recommendation, title: str) -> bytes:
    shown = dict.fromkeys([answer.ranking[0].algorithm, *(b.algorithm for b in answer.baselines)])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cfmeta", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("selection/page.html")
    better = "Higher" if find_measure(answer.measure).higher_is_better else "Lower"
    return template.render(
        title=title, answer=answer, shown=list(shown), better=better, wording=wording
    ).encode()
