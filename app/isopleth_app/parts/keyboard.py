"""Keys for what answers only the mouse: panel-material-ui's menus, and Bokeh's maps."""

from panel.custom import JSComponent


class MenuKeys(JSComponent):
    """One of these on a page serves all its menus and maps."""

    _esm = "keyboard.js"
