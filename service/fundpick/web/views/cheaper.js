// What a fund costs against the cheaper ones that the reader could buy, for an amount that they type.

import { get, orNothing } from "../api.js";
import * as format from "../format.js";
import { TextField } from "../forms/fields.js";
import { BUYER, field } from "../forms/options.js";
import { MONEY } from "../forms/typed.js";
import { h } from "../html.js";
import { useAnswer } from "../loading.js";
import { shared } from "../memory.js";
import { badge, fundCell, link, note, sentences, shelfBadge } from "../parts.js";
import { failure } from "../problems.js";
import { table } from "../table.js";
import { said, t } from "../texts.js";
import { useState } from "../vendor/hooks.js";
import { days, named } from "../words.js";

const MAX_SHOWN = 3;
const AMOUNT = field("invested", { kind: MONEY });

let lastAmount = "10000"; // It follows the reader from fund to fund, and stays out of the page's address.

export function Cheaper({ fund, as_of }) {
  const [amount, setAmount] = useState(lastAmount);
  const [mistake, onMistake] = useState(null);
  const query = { ...shared(BUYER), as_of, amount };
  const { answer, problem, busy, retry } = useAnswer(`cheaper than ${fund.id} ${JSON.stringify(query)}`, () =>
    get(`funds/${fund.id}/alternatives`, query).catch(orNothing),
  );
  if (problem) return failure(problem, retry, t("fund.cheaper_failed"));
  if (!answer) return null;
  const buyer = [shelfBadge(query), query.audience && badge(named("investor", query.audience), "note")];
  const isBeyondReach = (offer) => offer.terms.minimum_investment > amount;
  const items = answer.items.toSorted((one, other) => isBeyondReach(one) - isBeyondReach(other)).slice(0, MAX_SHOWN);
  const [best] = items;
  if (!best) return note(sentences(...answer.messages.map(said)), " ", buyer);

  function onValue(typed) {
    lastAmount = typed || lastAmount;
    setAmount(lastAmount);
  }
  const inReais = (offer) => format.roundMoney(mistake || busy ? null : offer.saving_in_reais);
  const own = answer.own_manager;
  const offers = own && !items.some((offer) => offer.same_manager) ? [...items, own] : items;
  return h(
    "section.card.cheaper.good",
    h(
      "header",
      h("h2", h("b", inReais(best)), " ", t("fund.costs_more", { fund: best.fund.short_name }), " ", buyer),
      h(TextField, { field: AMOUNT, value: amount, onValue, mistake, onMistake }),
    ),
    offersTable(fund, offers, inReais),
    note(
      sentences(
        t(`cheaper.${best.kind}`),
        t("fund.cheaper_about", answer),
        ...[answer.record.message, ...answer.messages].map(said),
      ),
    ),
  );
}

function offersTable(held, offers, inReais) {
  const name = ({ fund, same_manager, warnings, messages }) => [
    fundCell(fund),
    fund.subclass_id && h("small", `${t("fact.subclass")} ${fund.subclass_id}`),
    same_manager && badge(t("cheaper.same_manager")),
    [...warnings, ...messages].map((message) => h("small.caution", said(message))),
  ];
  const compare = ({ fund }) =>
    fund.id !== held.id && link(t("menu.compare"), "compare", { funds: `${held.id},${fund.id}` });
  return table(t("fund.cheaper"), offers, [
    [t("word.fund"), name],
    [
      t("fund.saving"),
      (offer) => [h("b.up", inReais(offer)), h("small", format.finePercent(offer.yearly_saving)), compare(offer)],
    ],
    [t("fact.audience"), (offer) => named("audience", offer.audience)],
    [t("fact.minimum_investment"), (offer) => format.reais(offer.terms.minimum_investment)],
    [t("fact.days_to_redeem"), (offer) => days(offer.terms.days_to_redeem)],
  ]);
}
