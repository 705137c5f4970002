// SPDX-License-Identifier: GPL-2.0-or-later
// The bar that stays in view: the event, the domain, the range of time, and the search.
import {comparison, data, summary} from './data.js';
import {button, byId, element, refill} from './dom.js';
import {currentSelection} from './selection.js';
import {domainName, domainRanges} from './stacks.js';
import {chooseDomain, eventKeys, state, update} from './state.js';
import {rangeText} from './time.js';
import {count, counted} from './words.js';

const eventChoice = /** @type {HTMLSelectElement} */ (byId('event'));
const domainChoice = /** @type {HTMLSelectElement} */ (byId('domain'));
const searchBox = /** @type {HTMLInputElement} */ (byId('search'));

/** The domains that have samples, or that wanted to run. */
export const listedDomains = [...new Set([...domainRanges.keys(), ...(summary ? summary.listed : [])])].sort(
	(a, b) => a - b,
);

/** One search is one step of Back, however many keys it takes. */
function listenToSearch() {
	let isTyping = false;

	searchBox.oninput = () => {
		update({search: searchBox.value}, isTyping);
		isTyping = true;
	};
	searchBox.onblur = () => (isTyping = false);
	window.addEventListener('popstate', () => (isTyping = false));
	document.addEventListener('keydown', event => {
		if (event.key !== '/' || event.target === searchBox || event.ctrlKey || event.metaKey)
			return;
		event.preventDefault();
		searchBox.focus();
		searchBox.select();
	});
}

export function setUpBar() {
	const domains = [...new Set([...listedDomains, ...data.time.vcpus.map(({domain}) => domain)])].sort(
		(a, b) => a - b,
	);

	eventChoice.append(...eventKeys.map((key, event) => new Option(key, `${event}`)));
	eventChoice.onchange = () => update({event: Number(eventChoice.value)});
	byId('event-label').hidden = eventKeys.length < 2;

	domainChoice.append(new Option('All', ''), ...domains.map(id => new Option(domainName(id), `${id}`)));
	domainChoice.onchange = () => chooseDomain(domainChoice.value ? Number(domainChoice.value) : null);
	byId('domain-label').hidden = domains.length < 2;

	byId('reset').onclick = () =>
		update({range: null, domain: null, search: '', chosen: null, root: null, zoom: []});
	listenToSearch();
}

export function drawBar() {
	const {sums} = currentSelection();
	// Imported samples have no event, and the report calls that "samples".
	const event = eventKeys.length && eventKeys[state.event] !== 'samples' ? ` of ${eventKeys[state.event]}` : '';
	const range = state.range
		? [
				element('code', '', `--time ${rangeText(state.range)}`),
				button('whole', 'Whole run', () => update({range: null})),
			]
		: [];

	eventChoice.value = `${state.event}`;
	domainChoice.value = state.domain === null ? '' : `${state.domain}`;
	if (searchBox.value !== state.search)
		searchBox.value = state.search;
	byId('shown').textContent =
		`${comparison ? `${count(sums[1])} → ` : ''}${counted(sums[0], 'busy sample')}${event}`;
	refill(byId('range'), range);
}
