"""Sphinx settings for the book. tools/book.py gathers its pages."""

project = html_title = "cv-asymptotics"
author = "the cv-asymptotics developers"
copyright = f"2027, {author}"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx-mathjax-offline"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
autodoc_typehints = "none"
autodoc_member_order = "bysource"

html_theme = "sphinx_book_theme"
html_theme_options = {"use_download_button": False, "use_fullscreen_button": False, "show_toc_level": 1}
html_static_path = ["book.css"]
html_css_files = ["book.css"]
html_copy_source = False
