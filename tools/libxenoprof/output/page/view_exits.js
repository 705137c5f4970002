// SPDX-License-Identifier: GPL-2.0-or-later
// The tables of "xenoprof exits", for the chosen domain.
import {numberColumn} from './columns.js';
import {data} from './data.js';
import {byId, element} from './dom.js';
import {domainName} from './stacks.js';
import {state} from './state.js';
import {drawTable} from './table.js';
import {count, counted, duration} from './words.js';

/**
 * @typedef {import('./data.js').ExitRow} ExitRow
 * @typedef {import('./data.js').Exits} Exits
 */

/** @typedef {import('./table.js').Column<ExitRow>} ExitColumn */

/**
 * @param {string} key
 * @param {string} title
 * @param {(value: number) => string} format
 * @returns {ExitColumn}
 */
const figureColumn = (key, title, format) =>
	numberColumn(
		key,
		title,
		row => (typeof row[key] === 'number' ? Number(row[key]) : -1),
		value => (value < 0 ? '–' : format(value)),
	);

/** @param {Record<string, string>} titles */
const timeColumns = titles => Object.entries(titles).map(([key, title]) => figureColumn(`${key}_ns`, title, duration));

/**
 * @param {string} key
 * @param {string} title
 * @returns {ExitColumn}
 */
const textColumn = (key, title) => ({
	key,
	title,
	kind: 'text',
	value: row => `${row[key]}`,
	cell: row => `${row[key]}`,
});

/** @type {ExitColumn} */
const EXIT_DOMAIN = {
	key: 'domain',
	title: 'Domain',
	kind: 'text',
	value: row => Number(row.domain),
	cell: row => (row.domain === null ? 'unknown' : domainName(Number(row.domain))),
};

/** @param {Exits} exits */
export function drawExits({rows, hypercalls, vcpus, unmatched, notices}) {
	const calls = figureColumn('count', 'Count', count);
	const handling = timeColumns({
		total: 'Total',
		min: 'Min',
		mean: 'Mean',
		p50: 'p50',
		p99: 'p99',
		max: 'Max',
		descheduled: 'Descheduled',
	});
	const states = timeColumns({
		running: 'Running',
		runnable: 'Waiting (steal)',
		blocked: 'Blocked',
		offline: 'Capped or paused',
	});
	const tables = [
		{
			id: 'exit-reasons',
			rows,
			sort: '-total_ns',
			columns: [textColumn('reason', 'Exit'), calls, ...handling],
		},
		{
			id: 'hypercalls',
			rows: hypercalls,
			sort: '-count',
			columns: [textColumn('hypercall', 'PV hypercall'), calls],
		},
		{
			id: 'vcpu-times',
			rows: vcpus,
			sort: '-running_ns',
			columns: [figureColumn('vcpu', 'vCPU', count), ...states],
		},
	].map(table => ({
		...table,
		rows: table.rows.filter(row => state.domain === null || row.domain === state.domain),
	}));
	const extent = state.range ? ' These are not narrowed to the range.' : '';
	const remarks = [
		...notices.filter(text => !data.notes.some(note => note.text === text)),
		...(unmatched ? [`Left out, since the trace has no end of them: ${counted(unmatched, 'exit')}.`] : []),
		...(tables.some(table => table.rows.length) ? [] : ['The trace has nothing of what is chosen.']),
	];

	byId('exits-card').hidden = false;
	byId('exits-hint').textContent = `An exit's time is the hypervisor's handling of it.${extent}`;
	byId('exit-notes').replaceChildren(...remarks.map(text => element('li', '', text)));
	for (const table of tables) {
		byId(table.id).hidden = !table.rows.length;
		drawTable(byId(table.id), {...table, columns: [EXIT_DOMAIN, ...table.columns], limit: 10, empty: ''});
	}
}
