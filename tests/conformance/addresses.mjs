// A stranger's regtest addresses, of every kind. The shielded receivers are those of `plain`.

export const ADDRESSES = {
  /** Sapling and Orchard receivers, and no clue key. */
  plain:
    "uregtest13cs9rmz8056v6ncqgatuph34jphs842gexyjldnk3uluzm7vhhgsgd94d30cesq27en96v4hhd5q3faakz2nzhj7nm8hwt20feuadz5xsmvhy8rvajvhdr4weywkx5crrnvkx3my2d6faele4fzq6uzknpfah8w92kes4l2ptv24pyup",
  sapling:
    "zregtestsapling189f4qdcfhjrv5yk85s6tt4zx5kr6w4e7k24aqruvpmcly87z7539e4csf8j8f4j5pdkv7rj92uz",
  /** A Unified Address with only a Sapling receiver. */
  unifiedSapling:
    "uregtest1346v58hc9y2hxrklpkyvev2z2yv02n47n6vps2cfefpdqfk86wh5y20mpa4fc2axw4m0dxeee9qdca406tj2d60ehs7mss42v5f3t9zp",
  transparent: "tm9iMLAuYMzJ6jtFLcA7rzUmfreGuKvr7Ma",
  tex: "texregtest1qyqszqgpqyqszqgpqyqszqgpqyqszqgprwzkxs",
  /** Revision 2, with an Orchard receiver. */
  zu: "zuregtest1eq66ez7qd6exvm0xxzg7cgjjs0dzg9pj6x7cu3dlayspz8c77m20p2l3a8s6ml6gsfqngz4kg9y9wjfu8fl269u3fzuzpcm94udhry4l",
  /** Revision 2, with a transparent and a Sapling receiver. */
  tuShielded:
    "turegtest15svrs576l3wga2a8hykmux2f697nfll30kq6ldkkjrp3xgctj2n88k4dx4mxvex8atqzrzxlc3w3nef36l6ygnzvg2zh6el5j6k2lam69ksrup9r9n8najz6l3dhewpl4ew7cc6dhxk",
  /** Revision 2, with only a transparent receiver. */
  tuTransparent: "turegtest1rwu7dqhtddl0j4t7lepp47d54dslfgwtkgfswgmgrj2a30v7sgz0ucuakv3fja0rc69",
  /** The same as `zu`, but that it expired at height 1. */
  expired:
    "zuregtest1mz2754r02zvuwcaend7fkasjuusmsnjw3wlvqqwufjqv8xu2g79858qyxc0agag3hl02n32mnjk9krdz70g2q4nt2qek339jlcnxx6vt66mq9lm4n6",
};

/** Well encoded, with a receiver that is no point or is the identity. */
export const INVALID_ADDRESSES = {
  orchard:
    "uregtest17u9xhc432e95ksnfl9jstlcskjex6d7n3623ugdvyefg8hysadhhzdux76twu9pje2tlsjnzulzzwhk2syvfnywdcryhs4x4fg8c46vf",
  identity:
    "uregtest16dws6yrvmktrsw2x80rqp907c2a8ftca5ke3ghq22r5lluxf0azmsgj7r8qv30fhdgsm5jz4znkj3skp9gjynwn6tpc34095ms2henh4",
  sapling:
    "uregtest1dxyjkvdunp0erq0f3v2q89y0ctl8c58x3nyx94prwz3y75nrhvyl82e8298x0z8jmg573dkwr90kcmk74n40zcxwa42m9c5zvu6wqscf",
};

/** The incoming viewing key of 32 bytes of 7, with an expiry height of 1,000. */
export const EXPIRING_KEY =
  "uviregtest1jt7dg3f8e5a4sl45swwnsxv520wa3zy56z6ygg6vattvsr6xmmwzlpvvhq3c8wmufuecf2vvh3sle3254pjqn8us920qgj0dgueq9ed8mlsrnflqw9n7gzax8d43dmgqj0vut44q0qydmy7efcwpt3k0kn8fwj7dze2z23r97w5ar9pkucsxlvrrv9za30tvy9ynx30nnv4s45mxlk80fsjed5da2mh8sc5z3dk30694v4rrgrfcacgcf9l5p";
