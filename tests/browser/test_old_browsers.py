import pytest

NOTICE = "getComputedStyle(document.documentElement, '::before').content"


@pytest.mark.parametrize(("locale", "said"), [("en", "too old"), ("ko", "너무 오래되어")])
def test_only_a_browser_that_lacks_a_feature_is_told(new_page, organiser, locale, said):
    def without_light_dark(route):
        styles = route.fetch().text().replace("light-dark(", "unknown(")
        route.fulfill(body=styles, content_type="text/css")

    page = new_page(locale=locale)
    page.goto("/")
    assert page.evaluate(NOTICE) == "none"
    page.route("**/*.css*", without_light_dark)
    page.reload()
    assert said in page.evaluate(NOTICE)
    assert "Firefox 121" in page.evaluate(NOTICE)
