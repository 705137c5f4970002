// SPDX-License-Identifier: GPL-2.0-or-later
// The stacks as a tree, in one direction. It is an order of the stacks, in which each node is a range.
// There may be millions of nodes, so a node's stacks are sorted only when its children are first asked for.
import {remembered} from './dom.js';
import {frames, nrStacks, ownPlace, stackPath, stackStart} from './stacks.js';

/**
 * Child N has the frame frames[N], and the stacks from bounds[N] up to bounds[N + 1]. Those that end come first.
 * @typedef {{frames: number[], bounds: number[], made: Map<number, TreeNode>}} Children
 * @typedef {{lo: number, hi: number, depth: number, children: Children?}} TreeNode
 */

// Scratch for sorting. A key is 1 + a frame, or 0 for a stack that has ended.
const sortKeys = new Int32Array(nrStacks);
const sortedStacks = new Int32Array(nrStacks);
const keyCounts = new Int32Array(frames.length + 1);

export class Tree {
	/**
	 * Inverted, a stack starts at the function that has its samples. With a root, it starts at that.
	 * @param {boolean} isInverted
	 * @param {number?} rootFrame
	 */
	constructor(isInverted, rootFrame) {
		const step = isInverted ? -1 : 1;
		const order = new Int32Array(nrStacks);
		let count = 0;

		this.step = step;
		/** For each stack: the place of its first frame in this tree, and the place beyond its last. */
		this.first = new Int32Array(nrStacks);
		this.end = new Int32Array(nrStacks);
		for (let stack = 0; stack < nrStacks; stack++) {
			const end = isInverted ? stackStart[stack] - 1 : stackStart[stack + 1];
			let place = stackStart[stack];

			if (isInverted)
				place = rootFrame === null ? ownPlace[stack] : stackStart[stack + 1] - 1;
			while (rootFrame !== null && place !== end && stackPath[place] !== rootFrame)
				place += step;
			this.first[stack] = place;
			this.end[stack] = end;
			if (place !== end)
				order[count++] = stack;
		}
		this.order = order.subarray(0, count);
		/** The page has its stacks in this order already. */
		this.isSorted = !isInverted && rootFrame === null;
		/** @type {TreeNode} */
		this.root = {lo: 0, hi: count, depth: 0, children: null};
	}

	/**
	 * @param {number} index in the order
	 * @param {number} depth
	 */
	keyAt(index, depth) {
		const stack = this.order[index];
		const place = this.first[stack] + this.step * depth;

		return place === this.end[stack] ? 0 : stackPath[place] + 1;
	}

	/**
	 * By a counting sort. Returns whether any stack has moved.
	 * @param {TreeNode} node
	 * @param {Children} children
	 */
	sort({lo, hi, depth}, children) {
		const {order} = this;

		for (let i = lo; i < hi; i++) {
			sortKeys[i] = this.keyAt(i, depth);
			if (!keyCounts[sortKeys[i]]++ && sortKeys[i])
				children.frames.push(sortKeys[i] - 1);
		}

		const isMixed = children.frames.length + Math.sign(keyCounts[0]) > 1;
		let at = lo + keyCounts[0];

		// From here on, a key's count is where its next stack goes.
		keyCounts[0] = lo;
		for (const frame of children.frames) {
			const count = keyCounts[frame + 1];

			children.bounds.push(at);
			keyCounts[frame + 1] = at;
			at += count;
		}
		if (isMixed) {
			for (let i = lo; i < hi; i++)
				sortedStacks[keyCounts[sortKeys[i]]++] = order[i];
			order.set(sortedStacks.subarray(lo, hi), lo);
		}
		for (const frame of [-1, ...children.frames])
			keyCounts[frame + 1] = 0;
		return isMixed;
	}

	/**
	 * Of stacks that are sorted: find where each key ends, by steps that double and then halve.
	 * @param {TreeNode} node
	 * @param {Children} children
	 */
	search({lo, hi, depth}, children) {
		for (let at = lo; at < hi; at++) {
			const key = this.keyAt(at, depth);
			let stride = 1;

			if (key) {
				children.frames.push(key - 1);
				children.bounds.push(at);
			}
			for (; at + stride < hi && this.keyAt(at + stride, depth) === key; stride *= 2)
				at += stride;
			for (stride >>= 1; stride; stride >>= 1)
				if (at + stride < hi && this.keyAt(at + stride, depth) === key)
					at += stride;
		}
	}

	/**
	 * @param {TreeNode} node
	 * @param {(node: TreeNode) => void} onMove is told if the order of its stacks changes
	 */
	childrenOf(node, onMove) {
		if (node.children)
			return node.children;
		node.children = {frames: [], bounds: [], made: new Map()};
		if (this.isSorted)
			this.search(node, node.children);
		else if (this.sort(node, node.children))
			onMove(node);
		node.children.bounds.push(node.hi);
		return node.children;
	}
}

/**
 * @param {Children} children
 * @param {number} index
 * @param {number} depth
 */
export function childNode({bounds, made}, index, depth) {
	const node = made.get(index) || {lo: bounds[index], hi: bounds[index + 1], depth, children: null};

	made.set(index, node);
	return node;
}

const wholeTrees = [false, true].map(isInverted => remembered(() => new Tree(isInverted, null)));
const rootedTree = remembered(
	(/** @type {boolean} */ isInverted, /** @type {number} */ frame) => new Tree(isInverted, frame),
);

/**
 * A tree is kept, with all that has been sorted of it.
 * @param {boolean} isInverted
 * @param {number?} rootFrame
 */
export const treeFor = (isInverted, rootFrame) =>
	rootFrame === null ? wholeTrees[Number(isInverted)]() : rootedTree(isInverted, rootFrame);
