"""`recommend --report`: one offline page for someone who must be convinced."""

from cfmeta.reports.templates import render
from cfmeta.selection import wording
from cfmeta.selection.answer import Recommendation


def answer_page(answer: Recommendation, title: str) -> bytes:
    shown = dict.fromkeys([answer.ranking[0].algorithm, *(b.algorithm for b in answer.baselines)])
    return render(
        "selection/page.html", title=title, answer=answer, shown=list(shown), wording=wording
    )
