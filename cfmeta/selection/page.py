"""`recommend --report`: one offline page for someone who must be convinced."""

from cfmeta.evaluation.measures import find_measure
from cfmeta.reports.templates import render
from cfmeta.selection import wording
from cfmeta.selection.answer import Recommendation


def answer_page(answer: Recommendation, title: str) -> bytes:
    shown = dict.fromkeys([answer.ranking[0].algorithm, *(b.algorithm for b in answer.baselines)])
    better = "Higher" if find_measure(answer.measure).higher_is_better else "Lower"
    values = {"title": title, "answer": answer, "shown": list(shown), "better": better}
    return render("selection/page.html", wording=wording, **values)
