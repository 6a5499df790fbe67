"""The report as JUnit XML, which CI systems show as test results."""

from xml.etree import ElementTree

from envforge.common.text import printable
from envforge.errors import EnvforgeError
from envforge.report.model import Report


def junit_xml(report: Report) -> str:
    root = ElementTree.Element("testsuites", name="envforge")
    for environment in report.environments:
        statuses = [check.status for check in environment.checks]
        counts = {
            "tests": len(statuses),
            "failures": statuses.count("failed"),
            "skipped": statuses.count("skipped"),
        }
        suite = ElementTree.SubElement(
            root,
            "testsuite",
            {"name": environment.name, "errors": "0", **{key: str(count) for key, count in counts.items()}},
            time=f"{sum(check.seconds for check in environment.checks):.1f}",
        )
        for check in environment.checks:
            case = ElementTree.SubElement(
                suite,
                "testcase",
                classname=environment.name,
                name=printable(check.id),
                time=str(check.seconds),
            )
            if check.status == "passed":
                ElementTree.SubElement(case, "system-out").text = printable(check.detail)
            else:
                tag = "failure" if check.status == "failed" else "skipped"
                ElementTree.SubElement(case, tag, message=printable(check.detail)).text = printable(
                    check.output
                )
    return _document(root)


def junit_error_xml(command: str, error: EnvforgeError) -> str:
    """For a command that ended before it had a report."""
    root = ElementTree.Element("testsuites", name="envforge")
    counts = {"tests": "1", "errors": "1", "failures": "0", "skipped": "0"}
    suite = ElementTree.SubElement(root, "testsuite", {"name": "envforge", **counts})
    case = ElementTree.SubElement(suite, "testcase", classname="envforge", name=command)
    ElementTree.SubElement(case, "error", message=printable(error.cause)).text = printable(str(error))
    return _document(root)


def _document(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
