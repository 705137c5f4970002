// SPDX-License-Identifier: GPL-2.0-or-later
// Reads what xenoprof has put into the page. html/page.h says what the numbers are.
import {byId} from './dom.js';

/**
 * @typedef {Record<'use' | 'steal' | 'own' | 'xen' | 'backends' | 'full', number?>} Load
 * @typedef {{user?: number, kernel?: number, xen?: number, named?: number}} DomainSamples
 * @typedef {{domain: number, name: string?, cpus?: Load} & DomainSamples} Domain
 * @typedef {{domain: number, vcpu: number, is_estimated: boolean, lacks_waits: boolean}} Vcpu
 * @typedef {[index: number, address: string, text: string, file: string, line: number, source: string,
 *	inlined: string]} Instruction
 * @typedef {{symbol: string, image: string?, length: number, missing: string?, rows: Instruction[]}} Listing
 * @typedef {{name: string, provenance: string?, duration_ns: number, sample_ns: number[]}} Side
 * @typedef {{domain: string?, setting: string, before: string?, after: string?}} Setting
 * @typedef {Record<string, string | number | null>} ExitRow
 * @typedef {{rows: ExitRow[], hypercalls: ExitRow[], vcpus: ExitRow[], unmatched: number, notices: string[]}} Exits
 */

/**
 * As struct xp_slices has it.
 * @typedef {object} Time
 * @property {number} start_ns
 * @property {number} slice_ns
 * @property {number} from_ns
 * @property {number} until_ns
 * @property {boolean} ends_run
 * @property {boolean} is_traced
 * @property {number[]} recorded_ns by slice
 * @property {number[]} cpus
 * @property {Vcpu[]} vcpus
 */

/**
 * What every page has.
 * @typedef {object} Common
 * @property {string[]} strings
 * @property {{name: string, busy?: number}[]} events
 * @property {Domain[]} domains
 * @property {{domain: number, frame: number}[]} roots the domains that have stacks
 * @property {{key: string, value: string}[]} filters
 * @property {{kind: string, is_of_figures: boolean, text: string}[]} notes
 * @property {Time} time
 * @property {Listing[]} code
 */

/**
 * What a report's has too. Most of it is as in the format json.
 * @typedef {object} Summary
 * @property {string?} source
 * @property {string?} provenance
 * @property {string?} cpu_model
 * @property {number} taken
 * @property {number} stored
 * @property {number} lost
 * @property {number} missed
 * @property {number} duration_ns
 * @property {boolean} complete
 * @property {boolean} has_idle
 * @property {number} hot_functions
 * @property {number[]} tick_ns for each event: the timer's period, or 0
 * @property {number[]} listed the domains that ran or wanted to
 * @property {{cpu: number, taken: number, lost: number, missed: number}[]} cpus
 * @property {{text: string}[]} findings
 * @property {Exits} [exits]
 */

/** @typedef {{before: Side, after: Side, noise_limit: number, settings: Setting[]}} Comparison */

const parsed = JSON.parse(byId('data').textContent || '');

/** @type {Common} */
export const data = parsed;
/** @type {Comparison?} */
export const comparison = parsed.diff || null;
/** @type {Summary?} */
export const summary = comparison ? null : parsed;

class NumberReader {
	/** @param {string} base64 */
	constructor(base64) {
		this.bytes = atob(base64);
		this.at = 0;
	}

	next() {
		let byte = this.bytes.charCodeAt(this.at++);
		let value = byte & 127;

		for (let scale = 128; byte > 127; scale *= 128) {
			byte = this.bytes.charCodeAt(this.at++);
			value += (byte & 127) * scale;
		}
		return value;
	}

	/** @param {number} width the numbers in each item */
	list(width) {
		const items = new Uint32Array(this.next() * width);

		for (let i = 0; i < items.length; i++)
			items[i] = this.next();
		return items;
	}

	/**
	 * Stack N is the frames from start[N] up to start[N + 1], and begins with its domain's.
	 * @param {number} nrFrames
	 */
	stacks(nrFrames) {
		const shared = new Int32Array(this.next());
		const start = new Int32Array(shared.length + 1);
		const path = nrFrames <= 65536 ? new Uint16Array(this.next()) : new Int32Array(this.next());
		let at = 0;

		for (let stack = 0; stack < shared.length; stack++) {
			shared[stack] = this.next();

			const end = at + shared[stack] + this.next();

			for (
				let from = start[Math.max(stack - 1, 0)], until = from + shared[stack];
				from < until;
				from++
			)
				path[at++] = path[from];
			while (at < end)
				path[at++] = this.next();
			start[stack + 1] = end;
		}
		return {start, shared, path};
	}

	/** The (owner, samples) pairs of cell N are those from start[N] up to start[N + 1]. */
	cells() {
		const start = new Int32Array(this.next() + 1);
		const pairs = new Uint32Array(2 * this.next());
		let at = 0;

		for (let cell = 1; cell < start.length; cell++) {
			for (const end = at + 2 * this.next(); at < end; at++)
				pairs[at] = this.next();
			start[cell] = at;
		}
		return {start, pairs};
	}
}

function readNumbers() {
	const holder = byId('numbers');
	const reader = new NumberReader(holder.textContent || '');
	const slices = () => Array.from({length: reader.next()}, () => reader.list(2));
	const frames = reader.list(4);

	holder.remove();
	return {
		frames,
		stacks: reader.stacks(frames.length / 4),
		series: Array.from({length: reader.next()}, slices),
		cells: reader.cells(),
		states: reader.list(1),
		heat: reader.list(6),
	};
}

export const numbers = readNumbers();
