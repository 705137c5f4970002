// SPDX-License-Identifier: GPL-2.0-or-later
// What the reader has chosen. It lives in the address, so that it survives a reload and Back, and can be shared.
import {data} from './data.js';
import {domainsById, frames, isFunction} from './stacks.js';
import {parseRange, rangeText} from './time.js';

/** @typedef {import('./time.js').SliceRange} SliceRange */

/** @typedef {{frame: number, domain: number?}} FunctionRef a function in one domain, or in all */

/**
 * @typedef {object} State
 * @property {number} event
 * @property {SliceRange?} range
 * @property {number?} domain
 * @property {string} search
 * @property {FunctionRef?} chosen
 * @property {FunctionRef?} root what the flame graph starts from
 * @property {boolean} inverted
 * @property {number[]} zoom frames, from the graph's root
 * @property {string} width in a diff: the side that gives the widths, or '' for both
 * @property {boolean} wholeCode
 * @property {Record<string, string>} sorts by table: a column's key, behind a minus if the largest come first
 */

/** @param {string?} text */
const parseDomain = text => (text && domainsById.has(Number(text)) ? Number(text) : null);

/**
 * @param {URLSearchParams} address
 * @param {string} key
 * @returns {FunctionRef?}
 */
function parseFunction(address, key) {
	const name = address.get(key);
	const image = address.get(`${key}.image`);
	const frame = name
		? frames.findIndex(each => each.name === name && (image === null || each.image === image))
		: -1;

	return frame >= 0 && isFunction(frame) ? {frame, domain: parseDomain(address.get(`${key}.in`))} : null;
}

/**
 * What it cannot understand is left as it is at first.
 * @returns {State}
 */
function parseAddress() {
	const address = new URLSearchParams(location.hash.slice(1));
	const sorts = [...address].filter(([key]) => key.startsWith('sort.'));

	return {
		event: address.has('event') ? Math.max(0, eventKeys.indexOf(address.get('event') || '')) : 0,
		range: parseRange(address.get('time') || ','),
		domain: parseDomain(address.get('domain')),
		search: address.get('search') || '',
		chosen: parseFunction(address, 'function'),
		root: parseFunction(address, 'root'),
		inverted: address.has('inverted'),
		zoom: (address.get('zoom') || '').split('.').filter(Boolean).map(Number),
		width: ['before', 'after'].find(side => side === address.get('width')) || '',
		wholeCode: address.has('code'),
		sorts: Object.fromEntries(sorts.map(([key, order]) => [key.slice('sort.'.length), order])),
	};
}

/**
 * @param {string} key
 * @param {FunctionRef?} ref
 */
function functionEntries(key, ref) {
	if (!ref)
		return [];

	const {name, image} = frames[ref.frame];

	return [
		[key, name],
		[`${key}.image`, image],
		[`${key}.in`, ref.domain === null ? '' : `${ref.domain}`],
	];
}

/** @param {State} wanted */
function addressOf(wanted) {
	const entries = [
		['event', wanted.event ? eventKeys[wanted.event] : ''],
		['time', wanted.range ? rangeText(wanted.range) : ''],
		['domain', wanted.domain === null ? '' : `${wanted.domain}`],
		['search', wanted.search],
		...functionEntries('function', wanted.chosen),
		...functionEntries('root', wanted.root),
		['inverted', wanted.inverted ? '1' : ''],
		['zoom', wanted.zoom.join('.')],
		['width', wanted.width],
		['code', wanted.wholeCode ? 'whole' : ''],
		...Object.entries(wanted.sorts).map(([table, order]) => [`sort.${table}`, order]),
	];

	return `#${new URLSearchParams(entries.filter(([, value]) => value))}`.replace(/%2C/g, ',');
}

/** Two events of one name, such as cycles in two modes, are told apart by their numbers. */
export const eventKeys = data.events.map(({name}, i) =>
	data.events.findIndex(event => event.name === name) === i ? name : `${name} (${i + 1})`,
);

export let state = parseAddress();

let redraw = () => {};

/**
 * @param {Partial<State>} changes
 * @param {boolean} [amends] whether Back is to pass over the state that it replaces
 */
export function update(changes, amends = false) {
	const address = addressOf({...state, ...changes});

	if (address === addressOf(state))
		return;
	state = {...state, ...changes};
	history[amends ? 'replaceState' : 'pushState'](null, '', address);
	redraw();
}

/** @param {() => void} draw is called after each change */
export function followState(draw) {
	redraw = draw;
	window.onpopstate = () => {
		state = parseAddress();
		draw();
	};
}

/** @param {number?} domain */
export function chooseDomain(domain) {
	/** @param {FunctionRef?} ref */
	const moved = ref => ref && {frame: ref.frame, domain};

	update({domain, zoom: [], chosen: moved(state.chosen), root: moved(state.root)});
}
