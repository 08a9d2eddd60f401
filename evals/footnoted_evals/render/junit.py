"""An eval report as JUnit XML: a test for each question, and one for the gate."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from footnoted_evals.report import Report

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render_junit(report: Report) -> str:
    name = f"{Path(report.setup.suite).name or 'embedded'}.{report.setup.system}"
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=name)
    properties = SubElement(suite, "properties")
    for score, found in report.summary.items():
        SubElement(properties, "property", name=score, value="unscored" if found.mean is None else f"{found.mean:.4f}")

    for case in report.cases:
        test = SubElement(suite, "testcase", classname=name, name=case.id, time=f"{case.scores.get('seconds', 0):.3f}")
        # An unknown price says nothing about the brief.
        unjudged = [f"{score}: {reason}" for score, reason in case.unscored.items() if score != "cost_usd"]
        if case.error:
            SubElement(test, "error", message=case.error)
        elif case.problems:
            SubElement(test, "failure", message=case.problems[0]).text = "\n".join(case.problems)
        elif unjudged:
            SubElement(test, "skipped", message="; ".join(unjudged))
        scores = [f"{score}: {value:g}" for score, value in case.scores.items()]
        SubElement(test, "system-out").text = "\n".join([case.question, f"run: {case.run_id}", *scores])
    gate = SubElement(suite, "testcase", classname=name, name="gate")
    if report.gate_misses:
        SubElement(gate, "failure", message=" ".join(report.gate_misses))

    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {attribute: str(len(suite.findall(path))) for attribute, path in counts.items()}
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + _NOT_XML.sub("", tostring(root, encoding="unicode")) + "\n"
