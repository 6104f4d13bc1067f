// The mapping between the layout's coordinates and the screen.

const MARGIN = 26;
const FIT_MARGIN = 12;
const LARGEST = 3;
const LARGEST_FIT = 1.1;
export const READABLE = 0.85;

export class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  width = 0;
  height = 0;

  area(margin = 0) {
    const { x, y } = this.toLayout(0, 0);
    const [width, height] = [this.width / this.scale, this.height / this.scale];
    return { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin };
  }

  toLayout(screenX, screenY) {
    return { x: (screenX - this.x) / this.scale, y: (screenY - this.y) / this.scale };
  }

  toScreen(x, y) {
    return { x: x * this.scale + this.x, y: y * this.scale + this.y };
  }

  pan(dx, dy) {
    this.x += dx;
    this.y += dy;
  }

  zoom(factor, smallest, screenX = this.width / 2, screenY = this.height / 2) {
    const anchor = this.toLayout(screenX, screenY);
    this.scale = Math.min(LARGEST, Math.max(Math.min(smallest, this.scale), this.scale * factor));
    this.x = screenX - anchor.x * this.scale;
    this.y = screenY - anchor.y * this.scale;
  }

  scaleToFit({ width, height }) {
    const across = Math.max(1, this.width - 2 * MARGIN) / (width || 1);
    return Math.min(LARGEST_FIT, across, Math.max(1, this.height - 2 * FIT_MARGIN) / (height || 1));
  }

  centre({ x, y, width = 0, height = 0 }, scale = this.scale) {
    this.scale = scale;
    this.x = this.width / 2 - (x + width / 2) * scale;
    this.y = this.height / 2 - (y + height / 2) * scale;
  }

  /** Move as little as needed to bring a box on screen. */
  reveal({ x, y, width, height }) {
    const [from, to] = [this.toScreen(x, y), this.toScreen(x + width, y + height)];
    const shift = (start, end, size) => Math.max(2 * MARGIN - start, Math.min(0, size - 2 * MARGIN - end));
    this.pan(shift(from.x, to.x, this.width), shift(from.y, to.y, this.height));
  }

  /** Leave no empty screen on one side while the graph runs off the other. */
  keepFilled({ width, height }) {
    const within = (offset, length, size) =>
      length + 2 * MARGIN <= size ? (size - length) / 2 : Math.min(MARGIN, Math.max(size - MARGIN - length, offset));
    this.x = within(this.x, width * this.scale, this.width);
    this.y = within(this.y, height * this.scale, this.height);
  }

  shows({ x, y, width, height }) {
    const area = this.area();
    return x >= area.x && y >= area.y && x + width <= area.x + area.width && y + height <= area.y + area.height;
  }
}
