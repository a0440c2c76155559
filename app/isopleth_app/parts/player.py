"""Play, pause, step and seek through numbered steps of time."""

import time
from collections.abc import Sequence

import panel as pn
import panel_material_ui as pmui
import param
from panel.custom import JSComponent

MOST_FRAMES_PER_SECOND = 30


class Pacer(JSComponent):
    """Answers each frame once the browser has it, so no backlog builds and Pause acts at once."""

    frame = param.Integer(0)
    interval_ms = param.Number(0.0, doc="The least time between two answers.")
    answered = param.Event()

    _esm = """
    export function render({model}) {
      let due = 0, timer
      model.on("frame", () => {
        clearTimeout(timer)
        const now = performance.now()
        due = Math.max(now, due + model.interval_ms)
        const answer = () => requestAnimationFrame(() => model.send_msg("drawn"))
        due > now ? (timer = setTimeout(answer, due - now)) : answer()
      })
    }
    """

    def _handle_msg(self, message: object) -> None:
        self.param.trigger("answered")


class Player(pn.viewable.Viewer):
    """A view watches `position`, and calls `drawn` each time it has drawn."""

    position = param.Integer(0, bounds=(0, None))
    playing = param.Boolean(False)

    def __init__(
        self,
        speeds: tuple[int, ...],
        speed: int,
        unit: str = "steps",
        beside: Sequence[pn.viewable.Viewable] = (),
    ) -> None:
        super().__init__()
        self._clock = 0.0
        self._pacer = Pacer(width=0, height=0, margin=0)
        self._pacer.param.watch(self._advance, "answered")
        self._play = pmui.Button(
            label="Play", icon="play_arrow", width=104, align="center", margin=(0, 4),
            on_click=lambda _: self._toggle(),
        )  # fmt: skip
        self._timeline = pmui.IntSlider(
            label="Timeline", start=0, end=1, show_value=False, align="center",
            sizing_mode="stretch_width", margin=(0, 12),
            stylesheets=[".MuiFormLabel-root { display: none; }"],
        )  # fmt: skip
        self._timeline.param.watch(lambda event: self._go(event.new), "value")
        self._speed = pmui.Select(
            label="Speed", options={f"{each:,} {unit}/s": each for each in speeds}, value=speed,
            size="small", width=150, align="center", margin=(0, 4),
        )  # fmt: skip
        back, on = (
            self._stepper("Step back", "skip_previous", -1),
            self._stepper("Step forward", "skip_next", 1),
        )
        self._row = pn.Row(
            self._play, back, on, self._timeline, *beside, self._speed, self._pacer,
            sizing_mode="stretch_width", height=56, margin=(0, 8),
        )  # fmt: skip

    def __panel__(self) -> pn.Row:
        return self._row

    def place(self, position: int, count: int) -> None:
        """Show a position among `count` steps, without asking the view for it."""
        with param.discard_events(self):
            self.position = position
        self._timeline.param.update(end=max(count - 1, 1), value=position, disabled=count < 2)

    def drawn(self) -> None:
        """The frame is on its way to the browser; when playing, go on once it has arrived."""
        if self.playing:
            rate = min(self._speed.value, MOST_FRAMES_PER_SECOND)
            self._pacer.param.update(frame=self._pacer.frame + 1, interval_ms=1000 / rate)

    def _stepper(self, label: str, icon: str, steps: int) -> pmui.IconButton:
        def step(_: object) -> None:
            self.playing = False
            self._go(self.position + steps)

        return pmui.IconButton(
            label=label, description=label, icon=icon, on_click=step, align="center", margin=0
        )

    def _go(self, position: int) -> None:
        self.position = 0 if self._timeline.disabled else min(max(position, 0), self._timeline.end)

    def _toggle(self) -> None:
        self.playing = not self.playing and not self._timeline.disabled
        if self.playing:
            self._clock = time.monotonic()
            self._go(self.position + 1 if self.position < self._timeline.end else 0)

    @param.depends("playing", watch=True)
    def _relabel(self) -> None:
        label, icon = ("Pause", "pause") if self.playing else ("Play", "play_arrow")
        self._play.param.update(label=label, icon=icon)

    def _advance(self, _: object) -> None:
        if self.position >= self._timeline.end:
            self.playing = False
        if self.playing:
            # A slow frame skips steps to keep the speed, but a stall does not make it leap.
            now, speed = time.monotonic(), self._speed.value
            self._clock = max(self._clock, now - 0.25)
            steps = max(1, round((now - self._clock) * speed))
            self._clock = min(now + 0.25, self._clock + steps / speed)
            self._go(self.position + steps)
