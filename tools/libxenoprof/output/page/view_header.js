// SPDX-License-Identifier: GPL-2.0-or-later
// What the page is of, how far it can be trusted, and what was found. None of it changes.
import {comparison, data, numbers, summary} from './data.js';
import {button, byId, element} from './dom.js';
import {domainName} from './stacks.js';
import {count, counted, duration, percent, quoted} from './words.js';

/**
 * @typedef {import('./data.js').Side} Side
 * @typedef {import('./data.js').Summary} Summary
 */

const MOST_WARNINGS = 4;

/** The banner says this one in the page's own terms. */
const notes = data.notes.filter(({kind}) => kind !== 'filtered');

/** @param {string[]} kinds */
const hasNote = (...kinds) => notes.some(({kind}) => kinds.includes(kind));

/** @param {Side} side */
const describeSide = side =>
	[side.name, side.provenance, side.duration_ns && duration(side.duration_ns)].filter(Boolean).join(' · ');

function subjects() {
	if (comparison)
		return [`Before: ${describeSide(comparison.before)}`, `After: ${describeSide(comparison.after)}`];
	if (!summary)
		return [];

	const {provenance, source, duration_ns, cpu_model} = summary;

	return [
		[
			provenance && `host ${provenance}`,
			source && `source ${source}`,
			duration_ns && `a run of ${duration(duration_ns)}`,
			cpu_model,
		]
			.filter(Boolean)
			.join(' · '),
	];
}

/** @param {Summary} counts */
function losses({source, lost, missed, taken, duration_ns, tick_ns}) {
	const missedShare =
		source === 'poll' ? percent(missed * tick_ns[0], duration_ns) : percent(missed, missed + taken);

	return [
		{shows: lost > 0, isBad: true, text: `${counted(lost, 'sample')} lost (${percent(lost, taken)})`},
		{
			shows: missed > 0,
			isBad: hasNote('ticks-missed', 'polls-missed'),
			text: `${missedShare} of ${source === 'poll' ? 'polls' : 'ticks'} missed`,
		},
	];
}

function drawHealth() {
	const signs = [
		{shows: hasNote('damaged'), isBad: true, text: 'Damaged recording'},
		{shows: hasNote('unfinished', 'input-skipped'), isBad: true, text: 'Incomplete'},
		{shows: hasNote('throttled'), isBad: true, text: 'Throttled'},
		...(summary ? losses(summary) : []),
	].filter(({shows}) => shows);

	if (summary && summary.complete && !signs.length)
		signs.push({shows: true, isBad: false, text: 'Nothing lost'});
	byId('health').append(...signs.map(({isBad, text}) => element('span', isBad ? 'sign bad' : 'sign', text)));
	if (notes.length)
		byId('health').append(button('notes', counted(notes.length, 'note'), () => byId('notes-card').focus()));
}

function drawFilters() {
	const flags = data.filters.map(({key, value}) => `--${key} ${quoted(value)}`).join(' ');

	if (!flags)
		return;

	const kept = numbers.series[0].reduce(
		(sum, pairs) => pairs.reduce((more, value, i) => more + (i % 2) * value, sum),
		0,
	);
	const busy = (data.events.length && data.events[0].busy) || 0;
	const share = kept < busy ? ` It has ${count(kept)} of ${count(busy)} busy samples.` : '';

	byId('filters').hidden = false;
	byId('filters').append(
		element('b', '', 'Filtered: '),
		'this page was made with ',
		element('code', '', flags),
		`.${share} Its shares are of what it has.`,
	);
}

/** @param {typeof notes} some */
function byKind(some) {
	/** @type {Map<string, string[]>} */
	const groups = new Map();

	for (const {kind, text} of some) {
		const key = kind === 'other' || kind === 'stacks-cut' ? text : kind;

		groups.set(key, [...(groups.get(key) || []), text]);
	}
	return [...groups.values()];
}

/** @param {string[]} group */
function noteItem([first, ...rest]) {
	const more = element(
		'details',
		'',
		element('summary', '', `${count(rest.length)} more like this`),
		element('ul', '', ...rest.map(text => element('li', '', text))),
	);

	return element('li', '', first, ...(rest.length ? [more] : []));
}

function drawFindings() {
	const findings = summary ? summary.findings : [];
	const warnings = byKind(notes.filter(note => note.is_of_figures)).slice(0, MOST_WARNINGS);

	byId('findings').append(...findings.map(({text}) => element('li', '', text)));
	byId('findings-card').hidden = !findings.length;
	byId('warnings').append(...warnings.map(noteItem));
	byId('warnings-card').hidden = !warnings.length;
}

function namedShares() {
	return data.domains.flatMap(({domain, user = 0, kernel = 0, xen = 0, named = 0}) => {
		const busy = user + kernel + xen;
		const text = `In domain ${domainName(domain)}, ${percent(named, busy)} of the samples have a name.`;

		return named < busy ? [text] : [];
	});
}

/** @param {Summary} counts */
function coverage({taken, stored, lost, missed, tick_ns}) {
	const samples = `Samples taken: ${count(taken)}; stored: ${count(stored)}; lost: ${count(lost)}.`;
	const groups = [
		[`${samples} Ticks missed: ${count(missed)}.`],
		tick_ns.some(Boolean) ? ['The timer cannot see code that runs with interrupts off.'] : [],
		namedShares(),
	];

	return groups.filter(group => group.length);
}

export function drawHeader() {
	const groups = [...byKind(notes), ...(summary ? coverage(summary) : [])];

	document.title = comparison
		? 'xenoprof diff'
		: `xenoprof report${summary && summary.provenance ? `: ${summary.provenance}` : ''}`;
	document.body.classList.toggle('diff', comparison !== null);
	byId('subject').append(...subjects().map(line => element('p', '', line)));
	byId('notes').append(...groups.map(noteItem));
	byId('notes-card').hidden = !groups.length;
	drawHealth();
	drawFilters();
	drawFindings();
}
