// The frame around every page: the menu, the banners and the footer.

import { h } from "./html.js";
import { language, locale, switchLanguage } from "./language.js";
import { Status, useStatus } from "./loading.js";
import { asLeft, lastPath, rememberChoices, rememberPosition } from "./memory.js";
import { Page } from "./page.js";
import { usePlace } from "./route.js";
import { askForKey, banners } from "./states.js";
import { t } from "./texts.js";
import { render } from "./vendor/preact.js";
import { MENU, sectionOf, viewAt } from "./views/index.js";

function menuLink(name, current) {
  const path = name === "backtest" ? lastPath(name) : name;
  const href = asLeft(path, viewAt(path).shares);
  return h("a", { href, "aria-current": name === current ? "page" : undefined }, t(`menu.${name}`));
}

const masthead = (place) =>
  h(
    "header.masthead",
    h(
      "div.page",
      h("a.brand", { href: "#/" }, h("img", { src: "static/icon.svg", alt: "", width: 26, height: 26 }), "fundpick"),
      h(
        "nav",
        { "aria-label": t("menu.label") },
        MENU.map((name) => menuLink(name, sectionOf(place))),
      ),
      h(
        "button.language",
        { type: "button", lang: language === "pt" ? "en" : "pt-BR", onClick: switchLanguage },
        t("menu.other_language"),
      ),
    ),
  );

const footer = () =>
  h(
    "footer",
    h(
      "div.page",
      h("p", h("strong", t("footer.no_advice")), " ", t("footer.warning")),
      h("p", t("footer.sources"), " ", h("a", { href: "docs" }, t("footer.reference"))),
    ),
  );

function App() {
  const place = usePlace(rememberPosition);
  const service = useStatus();
  const view = viewAt(place.path);
  rememberChoices(place, view.shares);
  const locked = service.problem?.kind === "unauthorized";
  const page = h(Page, { key: place.path, place, view, service });
  return [
    h("button", { id: "skip", type: "button", onClick: () => document.querySelector("main").focus() }, t("menu.skip")),
    masthead(place),
    h("div", { id: "banners", role: "status" }, !locked && banners(service)),
    h("main.page", { tabindex: -1 }, locked ? askForKey() : h(Status.Provider, { value: service.status }, page)),
    footer(),
  ];
}

history.scrollRestoration = "manual";
document.documentElement.lang = locale;
const root = document.getElementById("app");
root.replaceChildren();
render(h(App), root);
