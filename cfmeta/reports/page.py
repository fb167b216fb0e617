"""The report's HTML page."""

from collections.abc import Mapping

import jinja2
import pandas as pd


def build_report(tables: Mapping[str, pd.DataFrame], title: str) -> dict[str, bytes]:
    """The report's files by name, from whichever result tables there are."""
    shown = {"Datasets": tables["datasets"].drop(columns="fingerprint")}
    if "baselevel" in tables:
        for (task, design, measure), rows in tables["baselevel"].groupby(
            ["task", "design", "measure"]
        ):
            means = rows.pivot_table("value", "dataset", "algorithm").reset_index()
            shown[f"{measure}, mean over folds ({task} {design})"] = means
    if "metalevel" in tables:
        rows = tables["metalevel"][tables["metalevel"]["measure"].isin(["tau", "hit", "regret"])]
        settings = ["task", "target", "features", "learner", "validation"]
        shown["Metalearners, mean over datasets"] = rows.pivot_table(
            "value", settings, "measure"
        ).reset_index()
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = environment.get_template("page.html").render(title=title, tables=shown)
    return {"index.html": page.encode()}
