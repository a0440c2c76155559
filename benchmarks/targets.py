"""How every benchmark prints a figure beside its target."""


def report(what: str, measured: str, target: str, met: bool) -> None:
    """One line of a benchmark's verdict."""
    print(f"{'met   ' if met else 'MISSED'} {what}: {measured} (target: {target})", flush=True)
