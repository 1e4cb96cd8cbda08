"""Sphinx settings for the book. tools/book.py gathers its pages."""

from docutils import nodes

project = html_title = "cv-asymptotics"
author = "the cv-asymptotics developers"
copyright = f"2027, {author}"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx-mathjax-offline"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_code_prompt_show = "Show the drawing code"
nb_code_prompt_hide = "Hide the drawing code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "navbar_persistent": [],
    "use_download_button": False,
    "use_fullscreen_button": False,
    "show_toc_level": 1,
}
html_static_path = ["book.css"]
html_css_files = ["book.css"]
html_copy_source = False


def keep_displays_whole(app, doctree):
    """Sphinx wraps any display with a line break in a split environment, where a tag is an error."""
    for node in doctree.findall(nodes.math_block):
        node.children = [nodes.Text(rf"\[{node.astext()}\]")]
        node["no-wrap"] = node["nowrap"] = True


def setup(app):
    app.connect("doctree-read", keep_displays_whole)
