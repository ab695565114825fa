import pytest
from flask import render_template_string


@pytest.fixture
def render(app):
    def render(source, **posted):
        with app.test_request_context(method="POST", data=posted):
            return render_template_string('{% import "macros/forms.html" as forms %}' + source)

    return render


@pytest.mark.parametrize(
    "control",
    ['input("a", "A"', 'textarea("a", "A"', 'select("a", "A", [1]', 'checkbox("a", "A"'],
)
def test_further_keywords_become_attributes(render, control):
    html = render("{{ forms." + control + ', required=true, disabled=false, title="<") }}')
    assert ' required title="&lt;"' in html
    assert "disabled" not in html


def test_an_action_carries_its_fields_and_the_token(render):
    html = render('{{ forms.action("/go", "Hide", row=7) }}')
    assert 'name="row" value="7"' in html
    assert 'name="csrf_token"' in html


def test_a_refused_form_keeps_its_input_but_not_its_password(render):
    html = render(
        """{{ forms.input("name", "Name", "default") }} {{ forms.textarea("note", "Note") }}
        {{ forms.select("seed", "Seed", [1, 2], 1) }} {{ forms.checkbox("open", "Open", true) }}
        {{ forms.input("password", "Password", type="password") }}""",
        name='"ann"', note="a < b", seed="2", password="hunter2",
    )  # fmt: skip
    for kept in ('value="&#34;ann&#34;"', ">a &lt; b<", 'value="2" selected'):
        assert kept in html
    assert "checked" not in html
    assert "hunter2" not in html
