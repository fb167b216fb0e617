import pytest

from cfmeta.errors import InputError
from cfmeta.stages.config.top_level import load_config
from cfmeta.stages.config.yaml_file import Document
from cfmeta.stages.inputs.sources import find_sources


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides, encoding="utf-8"):
        path = tmp_path / "study.yaml"
        path.write_bytes(text.encode(encoding))
        return load_config(path, overrides)

    return load


def ranking(algorithms):
    return f"datasets: [a.csv]\nbaselevel:\n  ranking:\n    algorithms:\n      - {algorithms}\n"


def variants(config):
    return config.baselevel.ranking.variants(config.seed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("datasets: [a.csv]\nsede: 3\n", "line 2: unknown key 'sede'; the nearest is 'seed'"),
        ("seed: 1\ndatasets: [a.csv]\nseed: 2\n", "line 3: duplicate key 'seed'"),
        ("datasets:\n  - path: a.csv\n    famly: x\n", "line 3: .*nearest is 'family'"),
        ("datasets: [a]\nbaselevel:\n  split:\n    fold: 3\n", "line 4: .*nearest is 'folds'"),
        ("datasets: [a]\nbaselevel:\n  split:\n    folds: 1\n", "line 4: folds: .*2, not 1"),
        ("datasets: [a]\nseed: many\n", "line 2: seed: .*integer.*'many'"),
        ("datasets: [a\n", "line 2: not valid YAML"),
        ("datasets:\n\t- a\n", "line 2: not valid YAML"),
        ("", "expected keys"),
        ("seed: 1\n", "names no datasets"),
        ("datasets: [{name: a}]\n", "exactly one of path"),
        (ranking("EAZE"), "line 5: unknown algorithm 'EAZE'; the nearest is 'EASE'"),
        (ranking("name: EASE\n        parameters:\n          reg: 1"), "line 7: unknown key 'reg'"),
        (ranking("{name: ALS, grid: {factors: [8, 0]}}"), "line 5: factors: .*not 0"),
        (ranking("{name: MP, tune: true}"), "tune needs a grid"),
        (ranking("MP\n      - {name: MP, base: EASE}"), "2 algorithms are called 'MP'"),
        (ranking("nowhere.at_all:Mine"), "cannot import nowhere.at_all:Mine.*PYTHONPATH"),
        (ranking("os:system"), "not a subclass"),
        ("datasets: [a]\nbaselevel: {rating: {algorithms: [EASE]}}", "cannot predict ratings"),
        ("datasets: [a]\nbaselevel:\n  rating:\n    measures: [AUC]", "line 4: AUC measures the"),
    ],
)
def test_a_bad_config_gets_one_line_that_names_the_place(load, text, message):
    with pytest.raises(InputError, match=message) as error:
        load(text)
    assert "study.yaml" in str(error.value)
    assert "\n" not in str(error.value)


def test_scalars_mean_what_people_expect():
    document = Document.parse("[1e-3, no, 010, 7, '7', true, null, 2024-01-02, 1:30, -.5]", "x")
    assert document.value == [0.001, "no", "010", 7, "7", True, None, "2024-01-02", "1:30", -0.5]


def test_names_stay_text(load):
    [entry] = load("datasets: [{path: 2020, name: 1.10, family: null}]").datasets
    assert (entry.path.name, entry.name, entry.family) == ("2020", "1.10", "null")


def test_two_spellings_of_a_number_define_the_same_algorithm(load):
    spellings = [f"{{name: BPRMF, parameters: {{learning_rate: {x}}}}}" for x in ("1e-3", "0.001")]
    first, second = (variants(load(ranking(entry)))[0].definition for entry in spellings)
    assert first == second
    assert first["parameters"]["learning_rate"] == 0.001


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_reads_the_same(load, encoding):
    config = load("datasets:\r\n  - {path: a.csv, name: Zoë}\r\n", encoding=encoding)
    assert config.datasets[0].name == "Zoë"


def test_anchors_and_merges_work(load):
    config = load("datasets:\n- &base {path: a.csv, family: f}\n- {<<: *base, path: b.csv}")
    assert [(entry.path.name, entry.family) for entry in config.datasets] == [
        ("a.csv", "f"),
        ("b.csv", "f"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)),
        "a: &a [*a]",
        "a: " + "[" * 2000 + "]" * 2000,
    ],
    ids=["aliases", "cycle", "nesting"],
)
def test_runaway_yaml_is_refused(load, text, monkeypatch):
    monkeypatch.setattr("cfmeta.stages.config.yaml_file._MAX_VALUES", 5000)
    with pytest.raises(InputError, match=r"limit|nested"):
        load(text)


def test_an_enormous_grid_is_refused(load):
    values = list(range(1, 200))
    with pytest.raises(InputError, match="combinations"):
        load(ranking(f"{{name: ALS, grid: {{factors: {values}, epochs: {values}}}}}"))


def test_a_grid_expands_and_tune_samples_it_by_seed(load):
    grid = "grid: {factors: [2, 4, 8], epochs: [1, 2]}"
    names = [variant.name for variant in variants(load(ranking(f"{{name: ALS, {grid}}}")))]
    assert len(set(names)) == 6
    assert "ALS(epochs=2, factors=8)" in names
    tuned = ranking(f"{{name: ALS, tune: 3, {grid}}}")
    samples = [variants(load(tuned, f"seed={seed}"))[0].candidates for seed in (1, 1, 2, 3, 4)]
    assert all(len(set(sample)) == 3 for sample in samples)
    assert samples[0] == samples[1]
    assert len(set(samples)) > 1


def test_overrides_reach_nested_keys_and_list_entries(load):
    config = load("datasets: [{path: a.csv}]", "baselevel.split.folds=3", "datasets.0.family=007")
    assert (config.baselevel.split.folds, config.datasets[0].family) == (3, "007")
    with pytest.raises(InputError, match=r"--set baselevel\.splt=3: unknown key"):
        load("datasets: [a.csv]", "baselevel.splt=3")


def test_a_section_that_names_one_task_runs_only_that_task(load):
    only = load("datasets: [a]\nbaselevel:\n  ranking:\n").baselevel
    both = load("datasets: [a]\nbaselevel:\n").baselevel
    assert [section.task for section in only.tasks] == ["ranking"]
    assert [section.task for section in both.tasks] == ["rating", "ranking"]


def test_folders_globs_and_manifests_give_named_sources(load, tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("data/b.csv", "data/a.csv", "c.tsv", "d.csv"):
        (tmp_path / name).touch()
    (tmp_path / "list.csv").write_text("name,path,family,feedback\n007,d.csv,x,log\nno,e.csv,y,\n")
    config = load("[{path: data, family: f}, '*.tsv', {manifest: list.csv, select: {family: x}}]")
    sources, _ = find_sources(config.datasets)
    assert [(source.name, source.family) for source in sources] == [
        ("007", "x"),
        ("a", "f"),
        ("b", "f"),
        ("c", ""),
    ]
    assert (sources[0].path, sources[0].options.feedback) == (tmp_path / "d.csv", "log")


def test_two_datasets_cannot_share_a_name(load, tmp_path):
    for name in ("a.csv", "a.tsv"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="both called 'a'"):
        find_sources(load("[a.csv, a.tsv]").datasets)
