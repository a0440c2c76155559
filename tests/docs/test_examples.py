"""Each page's examples run in order, offline, in a folder of their own."""

import glob
import shlex

import pytest
import typer

from isopleth import datasets
from isopleth_app import cli
from tests.docs.own_files import OWN_FILES
from tests.docs.pages import PAGES, examples, name_of


@pytest.fixture(autouse=True)
def offline_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ISOPLETH_DATA", str(datasets.data_folder().absolute()))
    monkeypatch.setattr(datasets, "download", lambda url, *_, **__: pytest.fail(f"fetches {url}"))
    monkeypatch.chdir(tmp_path)


def run_command(line):
    words = shlex.split(line, comments=True)[1:]
    arguments = [each for word in words for each in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
    if arguments and arguments[0] in {*cli.COMMANDS, "--help"} - {"serve"}:
        with pytest.raises(SystemExit) as stop:
            cli.main(arguments)
        assert not stop.value.code, line
    else:
        # The dashboard would never end, so only its arguments are checked.
        serve = typer.main.get_command(cli.app).commands["serve"]
        serve.make_context("serve", arguments[arguments[:1] == ["serve"] :])


def run_examples(page, folder, monkeypatch):
    found, namespace = list(examples(page)), {"__name__": "__main__"}
    for name, write in OWN_FILES.items():
        if any(name in example.text for example in found):
            write(folder / name)
    for example in found:
        if not all(map(datasets.on_disk, example.needs)):
            continue
        with monkeypatch.context() as patch:
            if not example.needs:
                patch.setenv("ISOPLETH_DATA", str(folder / "no-downloads"))
            if example.language == "sh":
                run_command(example.text)
            else:
                exec(compile("\n" * example.line + example.text, page, "exec"), namespace)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("block", "failure"),
    [
        ("```python\nimport isopleth as ip\nip.gone\n```", "gone"),
        ("```sh\ncd .\nisopleth info \\\n  pm10 --gone\n```", "--gone"),
        ("```sh\nisopleth --gone\n```", "--gone"),
    ],
)
def test_a_wrong_example_fails_unless_it_is_marked(block, failure, tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    monkeypatch.setenv("ISOPLETH_DATA", str(tmp_path))
    for mark in "not run: it is wrong", "needs: elnino":
        page.write_text(f"Some words.\n<!-- {mark} -->\n{block}\n")
        run_examples(page, tmp_path, monkeypatch)
    page.write_text(f"<!-- needs: pm10 -->\n{block}\n")
    with pytest.raises(Exception, match=failure):
        run_examples(page, tmp_path, monkeypatch)
