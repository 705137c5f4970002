// SPDX-License-Identifier: GPL-2.0-or-later
// A table that sorts by any column, shows its first rows, and is walked with the arrow keys.
import {button, element, refill} from './dom.js';
import {state, update} from './state.js';
import {count} from './words.js';

/** @typedef {import('./dom.js').Child} Child */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} [hint]
 * @property {'number' | 'name' | 'text' | 'chart'} kind A name takes the room that is left.
 * @property {(row: Row) => number | string} value what it is sorted by
 * @property {() => ArrayLike<number>} [keys] where rows are numbers, and may be a million: that order, by row
 * @property {(row: Row) => Child[] | string} cell
 */

/**
 * @template Row
 * @typedef {object} Table
 * @property {string} id
 * @property {Column<Row>[]} columns
 * @property {ArrayLike<Row>} rows
 * @property {string} sort as the state has it, until the reader chooses
 * @property {number} limit of the rows that are shown at first
 * @property {string} empty what to say in place of no rows
 * @property {(row: Row) => (() => void)?} [action]
 * @property {(row: Row) => boolean} [isChosen]
 */

/** @type {Map<string, number>} by table: how many times its limit it shows */
const extents = new Map();
/** @type {Map<string, () => void>} likewise */
const markers = new Map();

/**
 * Ask the table again which of its rows are chosen, without drawing it again.
 * @param {string} id
 */
export function markChosenRows(id) {
	const mark = markers.get(id);

	if (mark)
		mark();
}

/**
 * The rows that may be among the first. The bar rises as they come, so that few pass it.
 * @param {ArrayLike<number>} rows
 * @param {ArrayLike<number>} keys
 * @param {number} sign 1 if the largest come first, and else -1
 * @param {number} limit
 */
function contenders(rows, keys, sign, limit) {
	let kept = /** @type {number[]} */ ([]);
	let bar = -Infinity;

	for (let i = 0; i < rows.length; i++)
		if (sign * keys[rows[i]] > bar && kept.push(rows[i]) === 2 * limit) {
			kept = kept.sort((a, b) => sign * (keys[b] - keys[a])).slice(0, limit);
			bar = sign * keys[kept[limit - 1]];
		}
	return kept;
}

/**
 * The first rows in that order, without sorting them all. Equal rows keep their order.
 * @template Row
 * @param {ArrayLike<Row>} rows
 * @param {(row: Row) => number | string} value
 * @param {boolean} isDescending
 * @param {number} limit
 */
function firstRows(rows, value, isDescending, limit) {
	const sign = isDescending ? -1 : 1;
	/** @type {{row: Row, key: number | string}[]} */
	let kept = [];
	/** @type {number | string | null} */
	let worst = null;
	const trimmed = () =>
		kept.sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key))).slice(0, limit);

	for (let i = 0; i < rows.length; i++) {
		const key = value(rows[i]);

		if (worst !== null && (isDescending ? key <= worst : key >= worst))
			continue;
		if (kept.push({row: rows[i], key}) === 2 * limit) {
			kept = trimmed();
			worst = kept[limit - 1].key;
		}
	}
	return trimmed().map(({row}) => row);
}

/**
 * @template Row
 * @param {Table<Row>} table
 */
function orderOf({id, columns, sort}) {
	const find = (/** @type {string} */ order) => columns.find(({key}) => key === order.replace(/^-/, ''));
	const order = find(state.sorts[id] || '') ? state.sorts[id] : sort;

	return {column: find(order) || columns[0], isDescending: order.startsWith('-')};
}

/**
 * @template Row
 * @param {Table<Row>} table
 * @param {Column<Row>} column
 */
function heading(table, column) {
	const order = orderOf(table);
	const isSorted = column === order.column;
	const descends = isSorted ? !order.isDescending : column.kind === 'number';
	const sort = () => update({sorts: {...state.sorts, [table.id]: `${descends ? '-' : ''}${column.key}`}});
	const cell = element(
		'th',
		column.kind,
		column.kind === 'chart' ? column.title : button(`${table.id} by ${column.key}`, column.title, sort),
	);

	cell.title = column.hint || '';
	if (isSorted)
		cell.setAttribute('aria-sort', order.isDescending ? 'descending' : 'ascending');
	return cell;
}

/**
 * @template Row
 * @param {Table<Row>} table
 * @param {Row} row
 * @param {number} index
 */
function line(table, row, index) {
	const action = table.action ? table.action(row) : null;
	const made = element(
		'tr',
		action ? 'action' : '',
		...table.columns.map(column => {
			const content = element('div', '', ...[column.cell(row)].flat());

			if (column.kind === 'name' || column.kind === 'text')
				content.title = content.textContent || '';
			return element('td', column.kind, content);
		}),
	);

	made.dataset.key = `${table.id} row ${index}`;
	made.tabIndex = -1;
	made.onclick = action;
	return made;
}

/**
 * One row is in the order of Tab, and the arrows lead to the others.
 * @param {HTMLTableSectionElement} body
 */
function listenToRows(body) {
	const rows = [...body.rows];

	rows[0].tabIndex = 0;
	body.addEventListener('focusin', event => rows.forEach(row => (row.tabIndex = row === event.target ? 0 : -1)));
	body.onkeydown = event => {
		const at = rows.findIndex(row => row === event.target);
		/** @type {Record<string, number>} */
		const moves = {
			ArrowUp: at - 1,
			ArrowDown: at + 1,
			PageUp: at - 10,
			PageDown: at + 10,
			Home: 0,
			End: Infinity,
		};

		if (event.key in moves)
			rows[Math.max(0, Math.min(rows.length - 1, moves[event.key]))].focus();
		else if (event.key === 'Enter' || event.key === ' ')
			rows[at].click();
		else
			return;
		event.preventDefault();
	};
}

/**
 * @template Row
 * @param {HTMLElement} host
 * @param {Table<Row>} table
 */
export function drawTable(host, table) {
	if (!table.rows.length) {
		refill(host, [element('p', 'empty', table.empty)]);
		return;
	}

	const {column, isDescending} = orderOf(table);
	const extent = extents.get(table.id) || 1;
	const limit = table.limit * extent;
	const some = column.keys
		? contenders(/** @type {any} */ (table.rows), column.keys(), isDescending ? 1 : -1, limit)
		: table.rows;
	const rows = firstRows(/** @type {ArrayLike<Row>} */ (some), column.value, isDescending, limit);
	const head = element('thead', '', element('tr', '', ...table.columns.map(each => heading(table, each))));
	const body = element('tbody', '', ...rows.map((row, index) => line(table, row, index)));
	const more = button(`${table.id} more`, `Show more of the ${count(table.rows.length)}`, () => {
		extents.set(table.id, 2 * extent);
		drawTable(host, table);
	});

	const {isChosen = () => false} = table;

	markers.set(table.id, () =>
		rows.forEach((row, index) => body.rows[index].setAttribute('aria-current', `${isChosen(row)}`)),
	);
	markChosenRows(table.id);
	listenToRows(body);
	more.className = 'more';
	refill(host, [element('table', '', head, body), ...(rows.length < table.rows.length ? [more] : [])]);
}
