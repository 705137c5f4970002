// SPDX-License-Identifier: GPL-2.0-or-later
// Lays a flame graph out. There is no tree: the stacks are sorted one level at a time, as far as a box is wide enough.
import {comparison} from './data.js';
import {stacksFor} from './selection.js';
import {frames, nrStacks, ownPlace, stackPath, stackStart} from './stacks.js';

/** In place of a frame: the root, and a box for all its parent's children that are too thin to draw. */
export const [ALL_FRAMES, THIN_FRAMES] = [-1, -2];

/**
 * @typedef {object} Box
 * @property {number} frame
 * @property {number} depth
 * @property {number} left as a share of the graph's width
 * @property {number} width likewise
 * @property {number} lo its stacks are the graph's order[lo] up to order[hi]
 * @property {number} hi
 * @property {Box?} parent
 * @property {Box[]} children
 */

/**
 * What gives each stack its width. In a diff it is the mean of both shares, so that what is gone can be seen too.
 * @param {import('./selection.js').Selection} selection
 * @param {string} side
 */
function widthsOf({weights: [after, before], sums}, side) {
	if (!comparison || side)
		return side === 'before' && comparison ? before : after;
	return after.map((samples, stack) => samples / (sums[0] || 1) + before[stack] / (sums[1] || 1));
}

export class Graph {
	/**
	 * @param {import('./selection.js').Selection} selection
	 * @param {Pick<import('./state.js').State, 'inverted' | 'root' | 'zoom' | 'width'>} view
	 * @param {number} leastShare of the width, that a box must have
	 */
	constructor(selection, view, leastShare) {
		this.selection = selection;
		this.widths = widthsOf(selection, view.width);
		this.step = view.inverted ? -1 : 1;
		/** For each stack: the place of its first frame in this graph, and how many it has from there. */
		this.first = new Int32Array(nrStacks);
		this.length = new Int32Array(nrStacks);
		this.order = this.findStacks(view.root);

		// Scratch for split(). The last entry is for the stacks that have ended.
		this.keys = new Int32Array(this.order.length);
		this.sorted = new Int32Array(this.order.length);
		this.counts = new Int32Array(frames.length + 1);
		this.sums = new Float64Array(frames.length + 1);

		/** @type {Box[][]} from left to right */
		this.levels = [];
		this.root = this.addBox(null, {frame: ALL_FRAMES, left: 0, width: 1, lo: 0, hi: this.order.length});
		this.zoomed = this.zoomTo(view.zoom);
		this.whole = this.sumOf(this.zoomed, this.widths);
		this.expand(this.zoomed, this.whole * leastShare);
	}

	/**
	 * Inverted, a stack starts at the function that has its samples. With a root, it starts where it first has that.
	 * @param {import('./state.js').FunctionRef?} root
	 */
	findStacks(root) {
		const {lo, hi} = root ? stacksFor(this.selection, root) : this.selection;
		const order = new Int32Array(Math.max(0, hi - lo));
		const {step} = this;
		let count = 0;

		for (let stack = lo; stack < hi; stack++) {
			const end = step > 0 ? stackStart[stack + 1] : stackStart[stack] - 1;
			let place = stackStart[stack];

			if (step < 0)
				place = root ? stackStart[stack + 1] - 1 : ownPlace[stack];
			while (root && place !== end && stackPath[place] !== root.frame)
				place += step;
			if (place === end || !this.widths[stack])
				continue;
			this.first[stack] = place;
			this.length[stack] = Math.abs(end - place);
			order[count++] = stack;
		}
		return order.subarray(0, count);
	}

	/**
	 * @param {Box?} parent
	 * @param {Pick<Box, 'frame' | 'left' | 'width' | 'lo' | 'hi'>} extent
	 */
	addBox(parent, {frame, left, width, lo, hi}) {
		/** @type {Box} */
		const box = {frame, left, width, lo, hi, parent, depth: parent ? parent.depth + 1 : 0, children: []};

		if (parent)
			parent.children.push(box);
		if (box.depth === this.levels.length)
			this.levels.push([]);
		this.levels[box.depth].push(box);
		return box;
	}

	/**
	 * Count the box's stacks by their next frame. Returns those frames.
	 * @param {Box} box
	 */
	countChildren({lo, hi, depth}) {
		const {order, first, length, keys, counts, sums, widths} = this;
		const offset = this.step * depth;
		const seen = [];

		for (let i = lo; i < hi; i++) {
			const stack = order[i];
			const frame = depth < length[stack] ? stackPath[first[stack] + offset] : frames.length;

			keys[i] = frame;
			sums[frame] += widths[stack];
			if (!counts[frame]++)
				seen.push(frame);
		}
		return seen;
	}

	/**
	 * Sort the box's stacks into groups: one for each frame that is wanted, the widest first, and one for the other frames.
	 * @param {Box} box
	 * @param {(frame: number, sum: number) => boolean} isWanted
	 */
	split(box, isWanted) {
		const {order, keys, counts, sums, sorted} = this;
		const seen = this.countChildren(box);
		const children = seen.filter(frame => frame !== frames.length);
		const wanted = children.filter(frame => isWanted(frame, sums[frame])).sort((a, b) => sums[b] - sums[a] || a - b);
		const others = children.filter(frame => !isWanted(frame, sums[frame]));
		let at = box.lo;

		// From here on, counts has where each frame's next stack goes.
		const group = (/** @type {number} */ frame, /** @type {number[]} */ members) => {
			const made = {frame, lo: at, hi: at, sum: 0};

			for (const member of members) {
				made.hi += counts[member];
				made.sum += sums[member];
				counts[member] = at;
				at = made.hi;
			}
			return made;
		};
		const groups = [...wanted.map(frame => group(frame, [frame])), group(THIN_FRAMES, others)];

		counts[frames.length] = at;
		if (seen.length > 1) {
			for (let i = box.lo; i < box.hi; i++)
				sorted[counts[keys[i]]++] = order[i];
			order.set(sorted.subarray(box.lo, box.hi), box.lo);
		}
		for (const frame of [...seen, frames.length])
			counts[frame] = sums[frame] = 0;
		return groups.filter(({lo, hi}) => hi > lo);
	}

	/**
	 * As far as there are such stacks.
	 * @param {number[]} path
	 */
	zoomTo(path) {
		let box = this.root;

		for (const wanted of path) {
			const group = this.split(box, frame => frame === wanted).find(({frame}) => frame === wanted && frame >= 0);

			if (!group)
				break;
			box = this.addBox(box, {...group, left: 0, width: 1});
		}
		return box;
	}

	/**
	 * @param {Box} box
	 * @param {number} least
	 */
	expand(box, least) {
		let left = box.left;

		for (const {frame, lo, hi, sum} of this.split(box, (_, width) => width >= least)) {
			const child = this.addBox(box, {frame, lo, hi, left, width: sum / this.whole});

			left += child.width;
			if (frame !== THIN_FRAMES)
				this.expand(child, least);
		}
	}

	/**
	 * @param {Box} box
	 * @param {Float64Array} weights by stack
	 */
	sumOf({lo, hi}, weights) {
		let sum = 0;

		for (let i = lo; i < hi; i++)
			sum += weights[this.order[i]];
		return sum;
	}

	/**
	 * Returns a function that gives any box's sum at once.
	 * @param {(stack: number) => number} weightOf
	 */
	summer(weightOf) {
		const before = new Float64Array(this.order.length + 1);

		for (let i = 0; i < this.order.length; i++)
			before[i + 1] = before[i] + weightOf(this.order[i]);
		return (/** @type {Box} */ box) => before[box.hi] - before[box.lo];
	}

	/**
	 * Find some frames, in some of the stacks.
	 * @param {Uint8Array} isWanted by frame
	 * @param {import('./stacks.js').StackRange} range
	 */
	mark(isWanted, {lo, hi}) {
		const {order, first, length, step, widths} = this;
		/** Of the first box that has one; 0 if none does. */
		const depths = new Int32Array(nrStacks);

		for (let stack = lo; stack < hi; stack++)
			for (let level = 0, place = first[stack]; level < length[stack]; level++, place += step)
				if (isWanted[stackPath[place]]) {
					depths[stack] = level + 1;
					break;
				}

		const widthIn = this.summer(stack => depths[stack] ? widths[stack] : 0);
		/** @type {Map<Box, number>} the share of the graph's width that they have in each box of thin frames */
		const hidden = new Map();

		for (const box of this.levels.flat().filter(({frame}) => frame === THIN_FRAMES)) {
			let sum = 0;

			for (let i = box.lo; i < box.hi; i++)
				sum += depths[order[i]] >= box.depth ? widths[order[i]] : 0;
			if (sum)
				hidden.set(box, sum / this.whole);
		}
		return {
			hidden,
			widthIn,
			has: (/** @type {Box} */ box) => box.frame >= 0 && isWanted[box.frame] === 1 && widthIn(box) > 0,
		};
	}
}

/**
 * The frames from the root to the box, as a zoom has them.
 * @param {Box} box
 * @returns {number[]}
 */
export const pathTo = box => box.parent ? [...pathTo(box.parent), box.frame] : [];
