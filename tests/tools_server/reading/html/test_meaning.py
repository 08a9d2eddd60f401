"""What a browser draws from markup that holds no visible text."""

import pytest

from footnoted_tools import extract_html
from footnoted_tools.text.outline import outline

MATHML = (
    "<math><semantics><mfrac>\n <mn>3</mn>\n <mn>4</mn></mfrac><annotation>\\frac34</annotation></semantics></math>"
)


def read(html):
    return extract_html(html).readable


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('<i class="fa fa-check"></i><span class="visually-hidden">Included</span>', "Included"),
        ('<span role="img" aria-label="Not included"><svg></svg></span>', "Not included"),
        ('<span title="Soon"></span>', "Soon"),
        ('<img src="a.png" alt="Yes">', "Yes"),
        ("<div><svg><title>No</title></svg></div>", "No"),
        ('<i class="fa fa-times" aria-hidden="true"></i>', "✗"),
        ('<svg><use href="#icon-check"></use></svg>', "✓"),
        ('<i class="material-icons" aria-hidden="true">close</i>', "✗"),
        ('<span aria-hidden="true">✔</span>', "✔"),
        ('<img alt="Flag"> France <span class="sr-only">(opens a tab)</span>', "France"),
        ('<span hidden title="Planted">Planted</span>', ""),
        ('<input type="checkbox" checked disabled>', "☒"),
    ],
)
def test_icon_cells(cell, text):
    assert read(f"<table><tr><th>Perk<th>Plan<tr><td>Loans<td>{cell}</table>").endswith(f"| Loans | {text} |")


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ('<script type="math/tex">1{,}500\\,\\%</script>', "1,500 %"),
        (
            f'<span class="MathJax_Preview">3/4</span><span class="MathJax">34{MATHML}</span>'
            '<script type="math/tex; mode=display">\\frac{3}{4}</script>',
            "\\frac{3}{4}",
        ),
        (f'<script type="math/mml">{MATHML}</script>', "3/4"),
        (
            f"<mjx-container><mjx-math>34</mjx-math><mjx-assistive-mml>{MATHML}</mjx-assistive-mml></mjx-container>",
            "3/4",
        ),
        (
            '<mjx-container><mjx-math aria-hidden="true"><mjx-msup><mjx-mi><mjx-c class="mjx-c1D465 TEX-I"></mjx-c></mjx-mi>'
            '<mjx-script><mjx-mn><mjx-c class="mjx-c32"></mjx-c></mjx-mn></mjx-script></mjx-msup></mjx-math></mjx-container>',
            "x^2",
        ),
        (
            '<mjx-container><svg><g data-mml-node="math"><g data-mml-node="mn"><use data-c="37"/></g></g></svg></mjx-container>',
            "7",
        ),
        (
            f'<span class="katex"><span class="katex-mathml">{MATHML}</span><span class="katex-html">43</span></span>',
            "3/4",
        ),
        ('<span class="katex"><span aria-hidden="true"><span class="vlist">43</span></span></span>', "[formula]"),
        (
            f'<span class="mwe-math-element"><span style="display: none;">{MATHML}</span>'
            '<img class="mwe-math-fallback-image-inline" aria-hidden="true" alt="\\frac34"></span>',
            "3/4",
        ),
        ('<img class="mwe-math-fallback-image-inline" alt="{\\displaystyle x+1}">', "x+1"),
        ("<math><mn>2</mn><mroot><mn>8</mn><mn>3</mn></mroot></math>", "2∛8"),
        ("$24<sup>99</sup>", "$24.99"),
        ("<sup>$</sup><span>1,299</span><sup>00</sup>", "$1,299.00"),
        ("£24.<sup>50</sup>", "£24.50"),
        ("1.299<sup>95</sup> €", "1.299,95 €"),
        ("24<sup>,95</sup>", "24,95"),
        ('$24<span class="price-cents">99</span>', "$24.99"),
        ('$24<span style="vertical-align: super">99</span>', "$24.99"),
        ("$3.49<sup>9/10</sup>", "$3.49 9/10"),
        ("2<sup>1</sup>&frasl;<sub>2</sub>", "2 1⁄2"),
        ("<sup>3</sup>/<sub>4</sub>", "3/4"),
        ("1<sup>1/2</sup> cups", "1 1/2 cups"),
        (
            '<span class="frac">2<span class="sr-only">+</span><span class="num">1</span>⁄<span class="den">2</span></span>',
            "2 1/2",
        ),
        ("2<sup>1/2</sup>", "2^(1/2)"),
        ("10<sup>3</sup>/2", "10^3/2"),
        ("$10<sup>12</sup>", "$10^12"),
        ('$24<sup><a href="#n">12</a></sup>', "$24"),
    ],
)
def test_formulas_and_raised_figures(formula, text):
    assert read(f"<p>It is {formula} in all.</p>") == f"It is {text} in all."


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<ol type="A" start="26"><li>x<li>y</ol>', "- Z. x\n- AA. y"),
        ('<ol type="a" style="list-style-type: lower-roman" start="4"><li><p>x</p></ol>', "- iv. x"),
        ("<ol reversed><li>x<li hidden>w<li>y</ol>", "- 2. x\n- 1. y"),
        ('<ol><li>x<li value="7">y<li>z</ol>', "- 1. x\n- 7. y\n- 8. z"),
        ('<ol><li>x<ol class="loweralpha"><li><del>old</del><li>y</ol><li>z</ol>', "1. x\n   - b. y\n2. z"),
        ('<ol start="1998"><li>x</ol>', "- 1998. x"),
        (
            '<ul><li><svg aria-label="Not included"></svg> Loans<li><img alt="Logo"> Tests</ul>',
            "- Not included: Loans\n- Tests",
        ),
        (
            '<ul><li><input type="checkbox"><p>Safe</p><li><input type="CHECKBOX" checked>Shut</ul>',
            "- ☐ Safe\n- ☒ Shut",
        ),
    ],
)
def test_lists(html, text):
    assert read(html) == text
    assert {block.kind for block in outline(text)} == {"item"}


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<label>Yes <input type="radio"></label> <label>No <input type="radio" checked></label>', "Yes ☐ No ☒"),
        ('<div role="checkbox" aria-checked="false">Safe</div>', "☐ Safe"),
        ('<p>Tides rise.<input type="checkbox" class="margin-toggle"> Twice.</p>', "Tides rise. Twice."),
        ('<input type="radio"><input type="radio" hidden><p>Slide</p>', "Slide"),
    ],
)
def test_boxes(html, text):
    assert read(html) == text


@pytest.mark.parametrize("mode", ["open", "closed"])
def test_shadow_roots_show_what_their_slots_take(mode):
    inner = (
        f'<x-b><template shadowrootmode="{mode}"><p>Fee: <slot></slot></p></template><slot name="fee">none</slot></x-b>'
    )
    root = f'<style>.x {{display: none}}</style><p class="x">Unseen</p>{inner}<slot></slot><slot name="end">End.</slot>'
    light = '<p class="x">Light.</p><b slot="fee">12</b><p slot="lost">Unslotted</p>'
    assert read(f'<x-a><template shadowrootmode="{mode}">{root}</template>{light}</x-a>') == "Fee: 12\n\nLight.\n\nEnd."


@pytest.mark.parametrize("half", ["D800", "0D800"])
def test_a_drawn_glyph_that_is_half_a_character_is_left_out(half):
    glyphs = f'<mjx-c class="mjx-c32"></mjx-c><mjx-c class="mjx-c{half}"></mjx-c>'
    assert (
        read(f"<p>It is <mjx-container><mjx-math><mjx-mn>{glyphs}</mjx-mn></mjx-math></mjx-container>.") == "It is 2."
    )
