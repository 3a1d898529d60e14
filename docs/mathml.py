"""A Markdown extension that turns formulas into MathML, which browsers draw without any script."""

import html
import re

from latex2mathml.converter import convert
from markdown import Extension
from markdown.postprocessors import Postprocessor

FORMULA = re.compile(r'<(span|div) class="arithmatex">\s*\\[(\[](.*?)\\[)\]]\s*</\1>', re.S)


class Formulas(Postprocessor):
    def run(self, text):
        def render(match):
            display = "block" if match[1] == "div" else "inline"
            return convert(html.unescape(match[2]), display=display)

        return FORMULA.sub(render, text)


class MathML(Extension):
    def extendMarkdown(self, md):
        md.postprocessors.register(Formulas(md), "mathml", 0)
