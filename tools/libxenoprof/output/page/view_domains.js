// SPDX-License-Identifier: GPL-2.0-or-later
// The table of domains: how their samples divide, and what each costs. In a diff, how they and their settings changed.
import {domainColour, LAYER_COLOURS} from './colours.js';
import {cpuTimeColumns, diffColumns, numberColumn} from './columns.js';
import {comparison, summary} from './data.js';
import {byId, element, remembered, swatch} from './dom.js';
import {sumStacks} from './selection.js';
import {domainName, domainsById, frames, LAYER, MODE_NAMES, ownPlace, stackPath, stacksOf} from './stacks.js';
import {chooseDomain, state} from './state.js';
import {drawTable} from './table.js';
import {listedDomains} from './view_bar.js';
import {count, percent} from './words.js';

/**
 * @typedef {import('./data.js').Load} Load
 * @typedef {import('./data.js').Setting} Setting
 * @typedef {import('./selection.js').Pair} Pair
 * @typedef {import('./selection.js').Weights} Weights
 */

/** @typedef {{id: number, sums: Pair, modes: number[]}} DomainRow */

const hasXen = (summary !== null && summary.source === 'xen') || frames.some(({layer}) => layer === LAYER.xen);

/** The layers that this page can have. */
export const shownModes = hasXen ? MODE_NAMES : MODE_NAMES.slice(0, LAYER.xen);

const isOfLinux = summary !== null && summary.source === 'linux';

/** @type {[key: keyof Load, title: string, hint: string][]} */
const LOADS = [
	['use', 'Use', 'For how long its vCPUs ran'],
	['steal', 'Steal', 'For how long they waited for a CPU, or were capped'],
	['own', 'Own', 'Its use in its own code, less what it did for other domains'],
	['xen', '+Xen', 'Its use in Xen'],
	isOfLinux
		? ['backends', '+Host', 'What the host did for it: its exits, its other threads and its vhost workers']
		: ['backends', '+Dom0', 'What its back ends and its device model did for it'],
	['full', '=Full', 'Its full cost: the sum of those three'],
];

const countDomains = remembered((/** @type {Weights} */ weights) =>
	listedDomains.map(id => {
		const range = stacksOf(id);
		const modes = MODE_NAMES.map(() => 0);

		for (let stack = range.lo; stack < range.hi; stack++)
			modes[frames[stackPath[ownPlace[stack]]].layer] += weights.sides[0][stack];
		return {id, sums: sumStacks(weights, range), modes};
	}),
);

/**
 * -1 if it is not known.
 * @param {number} id
 * @param {keyof Load} key
 */
function loadOf(id, key) {
	const {cpus} = domainsById.get(id) || {cpus: undefined};
	const load = cpus ? cpus[key] : null;

	return load === null ? -1 : load;
}

/** On a Linux with no guests, a domain's full cost is its use. */
const shownLoads = LOADS.filter(
	([key]) =>
		listedDomains.some(id => loadOf(id, key) >= 0) &&
		(key === 'use' || !isOfLinux || domainsById.size > 1) &&
		(key !== 'xen' || hasXen),
);

/**
 * @param {DomainRow} row
 * @param {number} largest
 */
function modeBar(row, largest) {
	return element(
		'span',
		'bar',
		...shownModes.map((_, mode) => {
			const part = element('span', '');

			part.style.width = `${(100 * row.modes[mode]) / largest}%`;
			part.style.background = LAYER_COLOURS[mode];
			return part;
		}),
	);
}

/**
 * @param {DomainRow[]} rows
 * @param {number} whole
 * @returns {import('./table.js').Column<DomainRow>[]}
 */
function reportColumns(rows, whole) {
	const largest = rows.reduce((most, row) => Math.max(most, row.sums[0]), 1);
	const samples = (/** @type {DomainRow} */ row) => row.sums[0];

	return [
		numberColumn('samples', 'Samples', samples, count),
		numberColumn('share', 'Share', samples, number => percent(number, whole)),
		...shownModes.map((title, mode) =>
			numberColumn(
				title.toLowerCase(),
				title,
				(/** @type {DomainRow} */ row) => row.modes[mode] / (samples(row) || 1),
				share => percent(share, 1),
			),
		),
		{key: 'bar', title: '', kind: 'chart', value: samples, cell: row => [modeBar(row, largest)]},
		...shownLoads.map(([key, title, hint]) =>
			numberColumn(
				`cpus-${key}`,
				title,
				(/** @type {DomainRow} */ row) => loadOf(row.id, key),
				cpus => (cpus < 0 ? '–' : cpus.toFixed(2)),
				hint,
			),
		),
	];
}

/** @param {Weights} weights */
export function drawDomains(weights) {
	const rows = countDomains(weights);
	const wholes = sumStacks(weights, stacksOf(null));
	const samplesOf = (/** @type {DomainRow} */ row, /** @type {number} */ side) => row.sums[side];
	/** @type {import('./table.js').Column<DomainRow>} */
	const name = {
		key: 'domain',
		title: 'Domain',
		kind: 'text',
		value: row => row.id,
		cell: row => [...(comparison ? [] : [swatch(domainColour(row.id))]), domainName(row.id)],
	};
	const costs = shownLoads.length
		? ` From Use on, in CPUs${state.range ? ' and not narrowed to the range' : ''}.`
		: '';

	byId('domains-hint').textContent = `${rows.length > 1 ? 'Choose one to narrow the page to it.' : ''}${costs}`;
	drawTable(byId('domains'), {
		id: 'domains',
		columns: [
			name,
			...(comparison
				? [...diffColumns(samplesOf, wholes), ...cpuTimeColumns(samplesOf)]
				: reportColumns(rows, wholes[0])),
		],
		rows,
		sort: comparison ? '-change' : '-samples',
		limit: 10,
		empty: 'No domain has a busy sample.',
		action: row => () => chooseDomain(state.domain === row.id ? null : row.id),
		isChosen: row => row.id === state.domain,
	});
}

/** @param {Setting[]} settings */
export function drawSettings(settings) {
	/** @type {[keyof Setting, string][]} */
	const titles = [
		['domain', 'Of'],
		['setting', 'Setting'],
		['before', 'Before'],
		['after', 'After'],
	];
	const columns = titles.map(([key, title]) => {
		const value = (/** @type {Setting} */ row) => row[key] || (key === 'domain' ? 'the host' : '');

		return {key, title, kind: /** @type {const} */ ('text'), value, cell: value};
	});

	byId('settings-card').hidden = !settings.length;
	drawTable(byId('settings'), {id: 'settings', columns, rows: settings, sort: 'domain', limit: 10, empty: ''});
}
