// A fund's page. It opens with any warning, any cheaper fund, and what the model says of it.

import { get, orNothing } from "../api.js";
import * as format from "../format.js";
import { groupName, indicatorCell, SCALES } from "../groups.js";
import { h } from "../html.js";
import { compareWith } from "../memory.js";
import {
  backfilled,
  badge,
  button,
  card,
  empty,
  facts,
  figures,
  link,
  list,
  note,
  sentences,
  simulatedBadge,
} from "../parts.js";
import { changed, only } from "../route.js";
import { Part } from "../states.js";
import { table } from "../table.js";
import { counted, said, t, text } from "../texts.js";
import { days, INDICATORS, MEASURES, months, named, rankOf, WINDOWS, yesNo } from "../words.js";
import { Cheaper } from "./cheaper.js";
import { curveCard, notedCard, predictionsCard, returnsCard } from "./fund-history.js";
import { DAY_CHOICES } from "./lists.js";
import { outlook } from "./pick-card.js";

export function heading(_place, answer) {
  if (!answer) return [t("word.fund")];
  const { fund } = answer;
  return [fund.short_name, [fund.manager, `CNPJ ${fund.cnpj}`].filter(Boolean).join(" · ")];
}

export async function load({ subject, query }) {
  const fund = await get(`funds/${subject.replace(/\W/g, "")}`);
  const standing =
    fund.last_quote && (await get(`funds/${fund.id}/indicators`, only(query, ["as_of"])).catch(orNothing));
  const stopped = standing?.ineligible_because.includes("no_valid_quota");
  const measured = stopped
    ? await get(`funds/${fund.id}/indicators`, { as_of: standing.last_quote }).catch(orNothing)
    : standing;
  return { fund, standing, measured };
}

export function draw({ fund, standing, measured }, { query }) {
  if (!fund.last_quote) {
    return [h("div.card", empty(t("fund.no_quotes"), t("fund.no_quotes_text"))), factsCards(fund)];
  }
  const day = only(query, DAY_CHOICES);
  return [
    h(
      "div.provenance",
      h(
        "p",
        h("strong", t("fund.last_quota", fund)),
        badge(groupName(fund.group)),
        simulatedBadge(fund),
        fund.status && fund.status !== "active" && badge(named("status", fund.status), "bad"),
        query.as_of &&
          h(
            "small",
            t("fund.past_day", standing ?? query),
            " ",
            h("a", { href: changed({ as_of: "" }) }, t("fund.see_latest")),
          ),
      ),
      h(
        "div.actions",
        h("a.button", { href: compareWith(fund.id) }, t("menu.compare")),
        button(t("fund.backtest"), "backtest/custom", { funds: fund.id }),
      ),
    ),
    warnings(standing, fund),
    fund.group && h(Cheaper, { fund, as_of: query.as_of }),
    standing?.eligible && modelPart(fund, { ...day, group: standing.group }),
    fund.why_not_ranked && note(said(fund.why_not_ranked)),
    headlineFigures(fund, measured),
    curveCard(fund, query.years ?? ""),
    returnsCard(fund),
    factsCards(fund),
    measured && indicatorsCard(measured),
    !fund.why_not_ranked && predictionsCard(fund, only(query, ["horizon", "recipe"])),
    notedCard(fund),
  ];
}

function warnings(standing, { why_not_ranked }) {
  if (!standing) return null;
  const stopped = standing.ineligible_because.includes("no_valid_quota");
  const signs = standing.warnings.filter((warning) => !(stopped && warning.kind === "stopped_filing"));
  const reasons =
    why_not_ranked && !stopped ? [] : standing.messages.filter(({ code }) => code !== why_not_ranked?.code);
  const texts = [...reasons, ...signs].map(said);
  if (!texts.length) return null;
  let title = t("fund.warning");
  if (reasons.length) title = stopped ? t("fund.stopped") : t("fund.cannot_be_picked");
  return h("section.callout.warn", h("h2", title), list(texts));
}

const modelPart = (fund, day) =>
  h(Part, {
    name: `view of ${fund.id} ${JSON.stringify(day)}`,
    title: t("problem.part"),
    load: () => get("predictions", { ...day, funds: fund.id }).catch(orNothing),
    draw: (page) => modelView(page, day),
  });

function modelView(page, day) {
  const view = page?.items[0];
  if (!view) return null;
  const about = t("fund.view_about", { ...page, horizon: months(page.horizon) });
  return h(
    "section.verdict.forecast.note",
    h(
      "div",
      h("h2", t(`fund.view.${view.predicted_class}`)),
      h("p", about, " ", link(t("verdict.more"), "evidence", day), " ", page.backfilled && backfilled()),
      view.barred && h("p", h("strong", t("fund.barred", { reason: named("barred", view.barred) }))),
    ),
    figures([
      [t("word.rank"), rankOf(view.rank, page.eligible_funds)],
      [t("word.score"), format.score(view.score)],
    ]),
    outlook(view, page),
  );
}

function headlineFigures(fund, measured) {
  const { earned, percent } = SCALES[fund.benchmark];
  const year = ({ indicators, share_of_cdi }) => earned(indicators.return_12m, share_of_cdi["12m"]);
  return h(
    "div.card",
    figures([
      measured && [INDICATORS.return_12m, year(measured), t("fund.window", measured)],
      measured && [INDICATORS.volatility_12m, percent(measured.indicators.volatility_12m)],
      [t("fact.net_assets"), format.reais(fund.net_assets), format.day(fund.last_quote)],
      [t("fact.shareholders"), format.count(fund.shareholders)],
      [t("fund.quota"), format.quota(fund.quota)],
    ]),
  );
}

function factsCards({ terms, ...fund }) {
  function delay(count) {
    if (count == null) return format.MISSING;
    return terms.in_business_days === false
      ? counted("count.calendar_days", count)
      : counted("count.business_days", count);
  }
  const about = sentences(terms.filed_on && t("fund.filed", terms), t("fund.dash"));
  return h(
    "div.columns",
    card(
      t("fund.facts"),
      { about: fund.name },
      facts([
        [t("fact.class"), named("fund_class", fund.fund_class)],
        [t("fact.category"), format.text(terms.category)],
        [t("fact.audience"), named("audience", fund.audience)],
        [t("barred.exclusive"), yesNo(fund.exclusive)],
        [t("barred.closed_end"), yesNo(fund.closed_end)],
        [t("fact.constituted"), format.day(fund.constituted)],
        [t("fact.first_quote"), format.day(fund.first_quote)],
        fund.subclass_id && [t("fact.subclass"), fund.subclass_id],
      ]),
    ),
    card(
      t("fund.terms"),
      { about },
      facts([
        [t("fact.management_fee"), format.fee(terms.management_fee)],
        [t("fact.performance_fee"), format.fee(terms.performance_fee)],
        [
          t("role.tax_regime"),
          text(`handout.regime.${terms.tax_regime}`),
          terms.tax_regime_assumed && text("handout.assumed"),
        ],
        [t("fact.exit_fee"), format.fee(terms.exit_fee)],
        terms.early_exit_fee > 0 && [t("fact.early_exit_fee"), format.fee(terms.early_exit_fee)],
        [t("fact.minimum_investment"), format.reais(terms.minimum_investment)],
        terms.lockup_days > 0 && [t("fact.lockup"), days(terms.lockup_days)],
        [t("fact.conversion"), delay(terms.conversion_days)],
        [t("fact.payment"), delay(terms.payment_days)],
      ]),
    ),
  );
}

function indicatorsCard({ as_of, indicators, share_of_cdi, benchmark }) {
  const title = t("fund.indicators");
  const measures = MEASURES.filter((measure) => measure !== "beta" || benchmark === "ibovespa");
  const cell = (measure, window) =>
    indicatorCell(`${measure}_${window}`, { indicators, share_of_cdi }, SCALES[benchmark]);
  return card(
    title,
    { about: t("fund.indicators_about", { as_of }) },
    table(title, measures, [
      [t("word.indicator"), (measure) => t(`measure.${measure}`)],
      ...WINDOWS.map((window) => [months(window), (measure) => cell(measure, window)]),
    ]),
  );
}
