import pytest

from tests.support import stepwell


@pytest.mark.parametrize(("flags", "status"), [((), 3), (("--yes",), 0), (("--confirm", "never"), 0)])
def test_a_plain_resume_does_not_inherit_the_debuggers_default_consent(tmp_path, flags, status):
    (tmp_path / "book.md").write_text("Run `echo hello`.\n\nRun `touch made`.\n")
    stepwell("debug", "book.md", *flags, input="n\n", cwd=tmp_path)
    resumed = stepwell("resume")
    assert (resumed.returncode, (tmp_path / "made").exists()) == (status, not status), resumed.stderr
