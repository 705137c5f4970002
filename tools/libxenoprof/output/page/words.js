// SPDX-License-Identifier: GPL-2.0-or-later
// Numbers as people read them.

const WHOLE_NUMBERS = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});

/** @param {number} number */
export const count = number => WHOLE_NUMBERS.format(number);

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
	const share = whole ? (100 * part) / whole : 0;

	return share > 0 && share < 0.05 ? '<0.1%' : `${share.toFixed(1)}%`;
}

/** @param {number} change in percentage points */
export const points = change => `${change < 0 ? '−' : '+'}${Math.abs(change).toFixed(2)}`;

/** @param {number} ns */
export function duration(ns) {
	if (!ns)
		return '0';
	if (ns < 1e6)
		return `${(ns / 1e3).toFixed(1)} µs`;
	return ns < 1e9 ? `${(ns / 1e6).toFixed(1)} ms` : `${(ns / 1e9).toFixed(2)} s`;
}

/**
 * Exactly, as --time takes it.
 * @param {number} ns
 */
export function seconds(ns) {
	const fraction = `${ns % 1e9}`.padStart(9, '0').replace(/0+$/, '');

	return `${Math.floor(ns / 1e9)}${fraction ? '.' : ''}${fraction}`;
}

/**
 * As one word of a shell's command.
 * @param {string} text
 */
export const quoted = text => (/^[\w.,:+=/-]+$/.test(text) ? text : `'${text.replace(/'/g, "'\\''")}'`);
