from scripts.reference import PAGE, reference


def test_the_reference_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run: .venv/bin/python scripts/reference.py"
